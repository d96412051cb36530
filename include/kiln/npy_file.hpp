// The layout of .npy files, for code that moves their elements itself: in parts, or in parallel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "kiln/detail/export.hpp"
#include "kiln/dtype.hpp"
#include "kiln/shape.hpp"

namespace kiln {

/// What the header of a .npy file says.
class KILN_API NpyInfo {
 public:
  /// Reads no element, but throws whatever `load` would for this file, or `load<T>` with a type.
  explicit NpyInfo(const std::filesystem::path& path, std::optional<DType> type = std::nullopt);

  DType dtype() const;
  const Shape& shape() const;
  /// Whether the first axis varies fastest in the file.
  bool is_column_major() const;
  /// Where the first element starts in the file.
  std::int64_t data_offset() const;
  /// The bytes of an element in the file, which for a struct need not be `itemsize(dtype())`.
  int stored_itemsize() const;

  /// Whether the file's bytes are valid elements as they are, so that `decode` only copies.
  bool is_native() const;
  /// Turns some of the file's elements into as many of `dtype()`, or throws `ShapeError` if the
  /// sizes disagree. The two may overlap.
  void decode(std::span<std::byte> elements, std::span<const std::byte> stored) const;

 private:
  struct State;

  std::shared_ptr<const State> state_;
};

/// A row-major .npy file in the making. It has a temporary name until `commit`, and is removed if
/// that never comes, so an existing file is replaced whole or not at all.
class KILN_API NpyDraft {
 public:
  /// Writes the header. Throws whatever `save` would.
  NpyDraft(const std::filesystem::path& path, const Shape& shape, DType type);
  NpyDraft(const NpyDraft&) = delete;
  NpyDraft& operator=(const NpyDraft&) = delete;
  ~NpyDraft();

  /// The file to which the caller writes the elements, from `data_offset()` on.
  const std::filesystem::path& temporary_path() const;
  std::int64_t data_offset() const;

  /// Makes elements what `save` would write, in place: the padding of structs becomes zero.
  static void encode(std::span<std::byte> elements, DType type);

  /// Gives the file its name. Throws `FormatError` unless it ends where the last element does, and
  /// `ValueError` the second time.
  void commit();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace kiln
