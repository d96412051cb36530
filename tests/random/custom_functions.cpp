// Uses each way of tracing a lambda once.
#include "random/custom_functions.hpp"

#include <utility>

#include "kiln/kiln.hpp"
#include "random/program.hpp"
#include "support/guard_pages.hpp"

namespace kiln::random_programs {
namespace {

using std::int32_t;

struct Padded {
  float difference;
  std::int16_t whole;
};
KILN_STRUCT(Padded, difference, whole);

}  // namespace

AnyArray noise(DType type, const Shape& shape, std::int64_t seed) {
  return kiln::from_bytes(to_bytes(random_elements(type, size_of(shape), seed), type), shape, type);
}

AnyArray guarded_noise(DType type, const Shape& shape, std::int64_t seed, bool guard_is_after) {
  AnyArray array = noise(type, shape, seed);
  if (array.device().id() != "cpu") return array;
  return test::guarded_copy(array, guard_is_after ? test::Guard::after : test::Guard::before);
}

Numbers elements_of(const AnyArray& array) {
  std::vector<std::byte> bytes(array.nbytes());
  array.to_bytes(bytes);
  return from_bytes(bytes, array.dtype());
}

AnyArray reduce_by_xor(AnyArray x, const Axes& axes, KeepDims keep) {
  const auto combine = [](Value<int32_t> a, Value<int32_t> b) { return a ^ b; };
  return reduce(combine, 0, std::move(x).as<int32_t>(), axes, keep);
}

AnyArray scan_for_last_odd(AnyArray x, std::int64_t axis) {
  const auto combine = [](Value<int32_t> earlier, Value<int32_t> later) {
    return where(later != 0, later, earlier);
  };
  AnyArray is_odd = (x & 1) != 0;
  return scan(combine, 0, where(std::move(is_odd), std::move(x), 0).as<int32_t>(), axis);
}

AnyArray map_with_loop(AnyArray x, std::int64_t steps) {
  const auto iterate = [](Value<int32_t> start, Value<int32_t> limit) {
    Var<int32_t> value = start;
    Var<int32_t> turn = 0;
    while_(
        [&] { return turn < limit && value > 1; },
        [&] {
          if_((value & 1) == 0, [&] { value = value >> 1; }).else_([&] { value = value * 3 + 1; });
          turn += 1;
        });
    return value;
  };
  return map(iterate, std::move(x).as<int32_t>(), static_cast<int32_t>(steps));
}

AnyArray reverse_in_groups(AnyArray x) {
  static const auto reverse = kernel([](Work w, In<int32_t> in, Out<int32_t> out) {
    Local<int32_t> run(16);
    const auto i = w.global_id();
    run[w.local_id()] = -1;
    if_(i < in.size(), [&] { run[w.local_id()] = in[i]; });
    w.barrier();
    if_(i < in.size(), [&] { out[i] = run[15 - w.local_id()]; });
  });
  const Shape shape = x.shape();
  const std::int64_t count = x.size();
  auto result = empty<int32_t>({count});
  reverse.launch({.groups = (count + 15) / 16, .group_size = 16},
                 reshape(std::move(x).as<int32_t>(), {count}), result);
  return reshape(std::move(result), shape);
}

AnyArray map_to_pair(AnyArray x, AnyArray y, bool second) {
  const auto both = [](Value<float> a, Value<float> b) { return std::pair(a - b, a * b); };
  auto results = map(both, std::move(x).as<float>(), std::move(y).as<float>());
  return second ? std::move(results.second) : std::move(results.first);
}

AnyArray map_to_struct(AnyArray x, AnyArray y, bool second) {
  const auto pack = [](Value<float> a, Value<float> b) {
    return from_fields<Padded>(a - b, astype<std::int16_t>(b));
  };
  auto packed = map(pack, std::move(x).as<float>(), std::move(y).as<float>());
  if (second) return field(std::move(packed), &Padded::whole);
  return field(std::move(packed), &Padded::difference);
}

}  // namespace kiln::random_programs
