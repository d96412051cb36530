// What the kiln command prints.
#pragma once

#include <string>
#include <vector>

namespace tool {

/// The version, the backends and the devices. Throws if there is no default device.
void print_info();

/// The same, with the system and its settings, and then the outcome of each check on each of the
/// devices, or on every device if none is named. True if all passed, and there was a device.
bool print_self_test(std::vector<std::string> devices);

}  // namespace tool
