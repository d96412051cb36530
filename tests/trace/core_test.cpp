// The untyped tracer, in which kiln's own kernels are written.
#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "kiln/creation.hpp"
#include "kiln/manipulation.hpp"
#include "support/support.hpp"
#include "trace/function.hpp"
#include "trace/kernel.hpp"

namespace kiln::trace {
namespace {

using test::HasValues;

KILN_DEVICE_SUITE(UntypedKernel);

void row_sums(Work work, View rows, View sums, Value bias, DType sum_type) {
  const View partial = local_array(sum_type, {work.group_size()});
  Variable total(sum_type, 0);
  for_(work.local_id(), rows.extent(1), work.group_size(),
       [&](Value column) { total += rows(work.group_id(), column); });
  partial[work.local_id()] = total;
  for (std::int64_t half = work.group_size() / 2; half > 0; half /= 2) {
    work.barrier();
    if_(work.local_id() < half,
        [&] { partial[work.local_id()] += partial[work.local_id() + half]; });
  }
  only_if(work.local_id() == 0, sums[work.group_id()]) =
      only_if(work.local_id() == 0, partial[0]) + bias;
}

TEST_P(UntypedKernel, IsTracedOnceForAnyExtentsAndScalars) {
  const auto sums = zeros<std::int64_t>({2});
  const auto run = [&](std::int16_t columns, std::int32_t bias) {
    const auto rows = reshape(arange<std::int16_t>(2 * columns), {2, columns}).copy();
    rows.to_vector();
    const test::CompilationCounter compilations;
    launch<row_sums>("row_sums", {.groups = 2, .group_size = 8}, in(rows.handle()),
                     out(sums.handle()), bias, DType::int32);
    return compilations.count();
  };
  run(100, 1);
  EXPECT_THAT(sums, HasValues<std::int64_t>({4951, 14951}));
  EXPECT_EQ(run(3, -3), 0);
  EXPECT_THAT(sums, HasValues<std::int64_t>({0, 9}));
}

void combine_neighbours(Work work, View from, View to, const schedule::FunctionPtr& combine) {
  const Value i = work.global_id();
  if_(i >= to.size(), return_);
  to[i] = call(combine, to.type(), {from[i], from[i + 1]});
}

TEST_P(UntypedKernel, CallsTracedFunctions) {
  const auto from = array<std::int32_t>({7, 2, 9, 4});
  const auto to = zeros<std::int32_t>({3});
  const auto run = [&](const FunctionBody& body) {
    const auto function = trace_function("test", std::array{DType::int32, DType::int32}, body);
    launch<combine_neighbours>("combine", {.groups = 1, .group_size = 8}, in(from.handle()),
                               out(to.handle()), function);
  };
  run([](std::span<const Value> x) { return x[0] / x[1]; });
  EXPECT_THAT(to, HasValues<std::int32_t>({3, 0, 2}));
  run([](std::span<const Value> x) { return x[0] % x[1] << 1; });
  EXPECT_THAT(to, HasValues<std::int32_t>({2, 4, 2}));
}

}  // namespace
}  // namespace kiln::trace
