// Commits the fault that its argument names, which a sanitizer must report.
#include <climits>
#include <string_view>
#include <thread>

// NOLINTBEGIN
int main(int count, char** words) {
  const std::string_view fault = count > 1 ? words[1] : "";
  int* volatile memory = new int[2]{INT_MAX, 0};
  if (fault == "overrun") memory[count] = 0;
  if (fault == "overflow") memory[1] = memory[0] + count;
  if (fault == "race") {
    const std::jthread first([&] { memory[1] = 1; });
    const std::jthread second([&] { memory[1] = 2; });
  }
  for (int i = 0; fault == "leak" && i < 10; ++i) memory = new int[2];
  delete[] memory;
}
// NOLINTEND
