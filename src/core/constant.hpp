// One number of any type, as the bytes that an array would hold.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "kiln/dtype.hpp"

namespace kiln {

struct Constant {
  DType type = DType::bool_;
  std::array<std::uint64_t, 2> words{};  ///< Bytes beyond the element's are zero.

  template <detail::Number T>
  static Constant of(T value) {
    Constant constant{dtype_of<T>};
    std::memcpy(constant.words.data(), &value, sizeof value);
    return constant;
  }
};

}  // namespace kiln
