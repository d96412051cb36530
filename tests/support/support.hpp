// Everything that a test of the public API includes.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kiln/kiln.hpp"
#include "support/counters.hpp"
#include "support/fixture.hpp"
#include "support/matchers.hpp"
#include "support/types.hpp"
