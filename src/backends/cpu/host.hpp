// What the operating system says about this machine.
#pragma once

#include <cstdint>
#include <string>

namespace kiln::cpu {

/// The maker's name for the processor; empty if it is unknown.
std::string processor_name();

/// The machine's memory, or the limit of the process's container if that is less.
std::int64_t memory_bytes();

/// The size of the last-level cache that one core sees.
std::int64_t cache_bytes();

}  // namespace kiln::cpu
