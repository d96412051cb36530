// Takes elements a few at a time.
#include "algorithms/distribute.hpp"

#include <array>

namespace kiln::algorithms {
namespace {

constexpr int batch = 4;

void for_batches(Value begin, Value end, const std::function<void(Value first, int count)>& body) {
  const Value tail = end - ((end - begin) & (batch - 1));
  for_(begin, tail, batch, [&](Value first) { body(first, batch); });
  for_(tail, end, [&](Value first) { body(first, 1); });
}

}  // namespace

void for_unrolled(Value begin, Value end, const std::function<void(Value)>& body) {
  for_batches(begin, end, [&](Value first, int count) {
    for (int k = 0; k < count; ++k) body(first + k);
  });
}

// A processor may hold a load back until the addresses of all earlier stores are known, and an
// element's address comes from a cursor. Reading several cursors first shares that wait among them.
void distribute(Value begin, Value end, const std::function<trace::Element(Value)>& cursor,
                const std::function<void(Value, Value)>& place) {
  for_batches(begin, end, [&](Value first, int count) {
    std::array<Value, batch> places;
    for (int k = 0; k < count; ++k) {
      const trace::Element element = cursor(first + k);
      places[k] = element;
      store(element.location(), places[k] + 1);
    }
    for (int k = 0; k < count; ++k) place(first + k, places[k]);
  });
}

}  // namespace kiln::algorithms
