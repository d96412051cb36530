// Declares an array function's two untyped parts: its signature, and its entry into the library.
#pragma once

#include "kiln/detail/export.hpp"
#include "kiln/detail/operand.hpp"
#include "kiln/detail/typing.hpp"

#define KILN_DECLARE_FUNCTION(name, rule, ...)         \
  namespace detail::signatures {                       \
  inline constexpr Signature name{#name, rules::rule}; \
  }                                                    \
  namespace detail::untyped {                          \
  KILN_API Handle name(__VA_ARGS__);                   \
  }
