// Many more random strided copies, among all the kinds of memory of all the devices.
#include <complex>

#include "memory/memory_support.hpp"
#include "memory/random_copies.hpp"

namespace kiln::test {
namespace {

TEST(ManyRandomCopies, OnTheCpu) {
  const std::vector<Home> homes = homes_on(device("cpu"));
  check_random_copies<std::uint8_t>(homes, homes, {11, 200, 5, {1, 2, 3, 4, 7}});
  check_random_copies<std::uint32_t>(homes, homes, {12, 200, 3, {1, 2, 5, 16, 37}});
  check_random_copies<std::complex<float>>(homes, homes, {13, 4, 2, {3, 800}});
}

TEST(ManyRandomCopies, AmongAllDevices) {
  std::vector<Home> homes{std::nullopt};
  for (const std::string& id : varied_devices()) {
    const std::vector<Home> more = homes_on(device(id));
    homes.insert(homes.end(), more.begin() + 1, more.end());
  }
  check_random_copies<std::uint32_t>(homes, homes, {14, 12, 3, {1, 3, 37}});
}

}  // namespace
}  // namespace kiln::test
