// Arrays that are split over MPI ranks: the whole of the library `kiln::dist`, and of kiln.
//
// Every rank runs the same program. A call that is marked *collective* communicates before it
// returns, so all ranks must make those calls in the same order; whatever goes wrong in one, on any
// rank, throws on every rank. Other calls send nothing unless they fail. Then they throw at once,
// and the ranks on which they did not fail throw from their next collective call.
#pragma once

#include "kiln/dist/array.hpp"
#include "kiln/dist/communicator.hpp"
#include "kiln/dist/creation.hpp"
#include "kiln/dist/elementwise.hpp"
#include "kiln/dist/io.hpp"
#include "kiln/dist/manipulation.hpp"
#include "kiln/dist/movement.hpp"
#include "kiln/dist/partition.hpp"
#include "kiln/dist/reduction.hpp"
#include "kiln/dist/stencil.hpp"
#include "kiln/kiln.hpp"
