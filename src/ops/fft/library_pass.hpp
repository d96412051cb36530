// Hands a transform to a library, with its input as it lies.
#pragma once

#include <optional>

#include "core/layout.hpp"
#include "ops/fft/pass.hpp"

namespace kiln::ops {

/// Whether the library has the pass for an input in this layout. No axis of it has one point.
bool accepts(const library::Fourier& vendor, const Layout& input, const FourierPass& pass);

/// Nothing, with `x` unchanged, if the library cannot do that.
std::optional<AnyArray> try_library(library::Fourier& vendor, const AnyArray& x,
                                    const FourierPass& pass);

}  // namespace kiln::ops
