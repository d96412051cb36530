// Chooses and names the devices on which the suites run.
#include "support/fixture.hpp"

#include <cstdlib>
#include <sstream>

namespace kiln::test {

std::vector<std::string> tested_devices() {
  const char* setting = std::getenv("KILN_TEST_DEVICES");
  std::istringstream list(setting == nullptr || *setting == '\0' ? "cpu,opencl:0" : setting);
  std::vector<std::string> devices;
  for (std::string id; std::getline(list, id, ',');) devices.push_back(id);
  return devices;
}

std::string backend_name(const ::testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  if (name.ends_with(":0")) name.resize(name.size() - 2);
  std::erase(name, ':');
  return name;
}

}  // namespace kiln::test
