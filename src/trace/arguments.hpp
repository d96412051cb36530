// What a launch gives a kernel, and how that becomes buffers, scalars and parameters.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/graph.hpp"
#include "kiln/detail/traced.hpp"

namespace kiln::trace {

// Arguments refer to what the caller holds until the launch returns.

/// Any view, lazy or empty too. A variant knows its type and rank, and whether it is dense, has a
/// unit last stride, or is misaligned. One that is only read holds the values from before the
/// launch: if it overlaps a written one, it is copied first.
struct ArrayArgument {
  const graph::Handle* array = nullptr;
  bool written = false;
};

inline ArrayArgument in(const graph::Handle& array) { return {&array, false}; }
/// It may be read too, and what is not written stays as it was.
inline ArrayArgument out(const graph::Handle& array) { return {&array, true}; }

/// A number or a record. A variant knows only its type.
struct ScalarArgument {
  DType type = DType::bool_;
  const void* bytes = nullptr;
};

/// A 1-D local array whose size is given at launch.
struct LocalArgument {
  DType type = DType::bool_;
  std::int64_t size = 0;
};

/// Bytes that tell variants apart.
struct FixedArgument {
  std::string_view bytes;
};

using Argument = std::variant<ArrayArgument, ScalarArgument, LocalArgument, FixedArgument>;

/// One launch's arguments, checked and taken apart.
class Arguments {
 public:
  /// Local arrays get room to grow if `rounds_up`, so that few sizes need kernels of their own.
  Arguments(std::string_view operation, std::span<const Argument> arguments, bool rounds_up);

  /// That of the arrays, or else the default.
  runtime::Device& device() const { return *device_; }
  /// Whether there is a local array whose size has been rounded up, if only by nothing.
  bool is_rounded() const { return is_rounded_; }
  /// All that a variant knows of the arguments.
  std::span<const std::int64_t> key() const { return key_; }
  /// Adds a view or a value for each to the current tape, which has no buffers or inputs yet.
  std::vector<detail::Traced> declare() const;

  /// The values of the inputs that `declare` adds.
  std::span<const std::uint64_t> inputs() const { return inputs_; }
  /// One for each array. Of written ones in one storage, the kernel takes only the first's buffer.
  std::vector<graph::Use> uses() const;
  bool has_own_buffer(std::size_t array) const { return arrays_[array].owner == array; }

  /// Of an array or a local array.
  Shape shape_of(std::size_t argument) const;
  /// Throws unless the kernel can read this array beside its arguments.
  void check_table(const graph::Handle& table) const;

 private:
  struct Array {
    const graph::Handle* given = nullptr;
    graph::Handle substitute;  ///< A copy, or one element in place of none.
    Layout layout;
    bool written = false;
    std::size_t owner = 0;

    const graph::Handle& handle() const { return substitute ? substitute : *given; }
  };

  void collect_arrays();
  void separate_overlaps();
  void check_apart(const graph::Handle& output) const;
  bool overlaps_output(const graph::Handle& array) const;
  void describe(std::size_t array);
  void describe(const ScalarArgument& scalar);
  void describe(const LocalArgument& local);
  void describe(const FixedArgument& fixed);
  std::int64_t capacity_of(const LocalArgument& local) const;

  std::string_view operation_;
  std::span<const Argument> arguments_;
  bool rounds_up_;
  bool is_rounded_ = false;
  runtime::Device* device_ = nullptr;
  std::vector<Array> arrays_;
  std::vector<std::int64_t> key_;
  std::vector<std::uint64_t> inputs_;
};

}  // namespace kiln::trace
