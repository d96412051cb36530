// Programs that must not compile, each chosen by a macro. With none, the file compiles.
#include <string>
#include <variant>
#include <vector>

#include "kiln/reduction.hpp"
#include "kiln/unions.hpp"

struct Named {
  std::string name;
};

namespace physics {
struct Point {
  float x, y;
};
}  // namespace physics

#ifdef MISPLACED_DESCRIPTION
namespace elsewhere {
KILN_STRUCT(physics::Point, x, y);
}
#endif

int main() {
#if defined(NOT_TRIVIALLY_COPYABLE)
  kiln::Array<Named> names;
#elif defined(HOST_STRINGS)
  kiln::from_host(std::vector<std::string>(3));
#elif defined(POINTER)
  kiln::zeros<float*>({3});
#elif defined(SUM_OF_STRUCTS)
  kiln::sum(kiln::zeros<physics::Point>({3}));
#elif defined(FOREIGN_ALTERNATIVE)
  kiln::get<double>(kiln::zeros<std::variant<int, float> >({3}));
#endif
}
