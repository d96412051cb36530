// The exceptions that kiln throws.
#pragma once

#include <stdexcept>

#include "kiln/detail/export.hpp"

namespace kiln {

/// The base of every kiln exception. A failed call leaves its operands unchanged.
class KILN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes that do not fit together, or a shape that no array can have.
class KILN_API ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index or an axis out of range.
class KILN_API IndexError : public Error {
 public:
  using Error::Error;
};

/// An element type that the operation does not accept.
class KILN_API TypeError : public Error {
 public:
  using Error::Error;
};

/// An argument of the right type with an unusable value.
class KILN_API ValueError : public Error {
 public:
  using Error::Error;
};

/// An integer that the element type cannot hold.
class KILN_API OverflowError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// A device that is absent, lacks a feature or has failed, or operands on different devices.
class KILN_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// An allocation that the device, or its pool's limit, cannot satisfy.
class KILN_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be opened, read or written, or whose contents are malformed.
class KILN_API FormatError : public Error {
 public:
  using Error::Error;
};

}  // namespace kiln
