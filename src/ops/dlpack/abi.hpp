// The binary layout of DLPack's tensors, and its numbers for devices and element types.
//
// The names differ from DLPack's own, so that a program may hold both.
#pragma once

#include <cstdint>
#include <optional>

#include "kiln/dlpack.hpp"

namespace kiln::dlpack {

/// Minor versions only add numbers, and kiln gives out none that 1.0 lacks.
inline constexpr std::uint32_t major_version = 1;
inline constexpr std::uint32_t minor_version = 0;

inline constexpr std::int32_t cpu = 1;
inline constexpr std::int32_t cuda = 2;
inline constexpr std::int32_t cuda_pinned = 3;
inline constexpr std::int32_t opencl = 4;
inline constexpr std::int32_t cuda_managed = 13;

inline constexpr std::uint64_t read_only_flag = 1;
inline constexpr std::uint64_t copied_flag = 2;

struct ElementType {
  std::uint8_t code = 0;
  std::uint8_t bits = 0;
  std::uint16_t lanes = 1;

  friend bool operator==(ElementType, ElementType) = default;
};

struct Tensor {
  void* data = nullptr;  ///< An address, or on OpenCL a `cl_mem`.
  DlpackDevice device;
  std::int32_t rank = 0;
  ElementType type;
  std::int64_t* extents = nullptr;
  std::int64_t* strides = nullptr;  ///< In elements; null means row-major.
  std::uint64_t offset = 0;         ///< In bytes, to the element whose indices are all 0.
};

/// A `DLManagedTensorVersioned`. Every major version keeps the members up to `deleter`.
struct Versioned {
  using Opaque = DLManagedTensorVersioned;

  std::uint32_t major = major_version;
  std::uint32_t minor = minor_version;
  void* context = nullptr;
  void (*deleter)(Opaque* self) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor;
};

/// A `DLManagedTensor`.
struct Legacy {
  using Opaque = DLManagedTensor;

  Tensor tensor;
  void* context = nullptr;
  void (*deleter)(Opaque* self) = nullptr;
};

static_assert(sizeof(void*) != 8 || (sizeof(Versioned) == 80 && sizeof(Legacy) == 64));

inline Versioned* opened(DLManagedTensorVersioned* tensor) {
  return reinterpret_cast<Versioned*>(tensor);
}
inline Legacy* opened(DLManagedTensor* tensor) { return reinterpret_cast<Legacy*>(tensor); }

/// Of a number's type.
ElementType encode(DType type);
std::optional<DType> decode(ElementType type);

/// The array that kiln made the tensor of; null if another library made it.
const AnyArray* exported_array(const Versioned& tensor);
const AnyArray* exported_array(const Legacy& tensor);

}  // namespace kiln::dlpack
