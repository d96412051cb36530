// Reads what NVRTC makes of the benchmark's kernels, at full size, for a device like an H100.
#include <gmock/gmock.h>

#include <algorithm>
#include <complex>
#include <deque>

#include "bench/workloads.hpp"
#include "codegen/nvrtc.hpp"
#include "graph/survey.hpp"
#include "runtime/device.hpp"
#include "schedule/plan.hpp"

namespace kiln::test {
namespace {

namespace workloads = bench::workloads;
using ::testing::HasSubstr;

constexpr codegen::Target hopper{.dialect = codegen::Dialect::cuda,
                                 .has_fma = true,
                                 .group_size = 256,
                                 .compute_units = 132,
                                 .resident_items = 2048,
                                 .warp_size = 32,
                                 .local_bytes = 48 << 10};
constexpr std::int64_t mega = 1 << 20;
/// Five within a warp, and three among a group's eight warps.
constexpr int shuffles_per_total = 8;

struct Launch : CompiledKernel {
  std::int64_t groups = 0;

  int count(std::string_view word) const {
    int found = 0;
    for (auto at = ptx.find(word); at != std::string::npos; at = ptx.find(word, at + 1)) ++found;
    return found;
  }
  int loads() const { return count("ld.global"); }
  int wide_loads() const { return wide("ld.global") + wide("ld.global.nc"); }
  int wide_stores() const { return wide("st.global"); }
  int shuffles() const { return count("shfl.sync"); }
  int barriers() const { return count("bar.sync"); }
  int registers() const { return std::stoi(log.substr(log.find("Used ") + 5)); }

  /// The accesses of 128 bits.
  int wide(const std::string& access) const {
    int found = 0;
    for (const char* type : {".v4.u32", ".v4.f32", ".v4.b32", ".v2.u64", ".v2.f64", ".v2.b64"}) {
      found += count(access + type);
    }
    return found;
  }
};

class CompiledCode : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!has_nvrtc()) GTEST_SKIP() << "the CUDA toolkit's NVRTC was not found; set CUDA_HOME";
  }

  /// Counts as being in a GPU's memory, but has one byte there: it must never be read.
  template <class T = float>
  Array<T> input(const Shape& shape) {
    const auto gpus = devices();
    runtime::Device& gpu = std::ranges::find_if(gpus, [](const Device& candidate) {
                             return !candidate.internal().target().is_cpu();
                           })->internal();
    detail::Handle handle(new graph::Node({.type = dtype_of<T>}, shape, gpu), nullptr);
    handle.node()->buffer = gpu.current_stream().allocate(1);
    // Held, so that nothing is evaluated in order to free it.
    return Array<T>(detail::Handle(inputs_.emplace_back(std::move(handle))));
  }

  /// Also checks what holds for every kernel. The library's `sin` has a table on the stack.
  static std::vector<Launch> compile(const std::vector<AnyArray>& results,
                                     bool calls_sine = false) {
    graph::Nodes nodes;
    for (const AnyArray& result : results) nodes.push_back(result.handle().node());
    graph::Survey survey;
    {
      const graph::Lock lock = graph::lock_graph();
      survey.take({.required = nodes});
    }
    const schedule::Schedule schedule =
        make_schedule(survey.description(), hopper, schedule::Grain::fused);
    std::vector<Launch> launches;
    for (const auto& [kernel, shape] : schedule.kernels) {
      const Launch launch{compile_for_hopper(codegen::emit(kernel, shape, hopper).text),
                          schedule.plan.steps[launches.size()].grid.groups};
      EXPECT_THAT(launch.log, HasSubstr(" 0 bytes spill stores, 0 bytes spill loads"));
      if (!calls_sine) {
        EXPECT_THAT(launch.log, HasSubstr(" 0 bytes stack frame"));
      }
      for (const char* division : {"div.s", "div.u", "rem.s", "rem.u"}) {
        EXPECT_EQ(launch.count(division), 0) << division;
      }
      launches.push_back(launch);
    }
    return launches;
  }

  static Launch compile_one(const std::vector<AnyArray>& results, bool calls_sine = false) {
    const std::vector<Launch> launches = compile(results, calls_sine);
    EXPECT_EQ(launches.size(), 1);
    EXPECT_GE(launches.front().groups, hopper.compute_units);
    return launches.front();
  }

 private:
  std::deque<detail::Handle> inputs_;
};

TEST_F(CompiledCode, TriadHasFourWideLoadsInFlight) {
  const Launch triad = compile_one({workloads::triad(input({64 * mega}), input({64 * mega}))});
  EXPECT_EQ(triad.wide_loads(), 4);
  EXPECT_EQ(triad.wide_stores(), 2);
  EXPECT_LE(triad.registers(), 32);
  EXPECT_EQ(triad.count("fma."), 0);
}

TEST_F(CompiledCode, BlackScholes) {
  const Shape shape{16 * mega};
  const auto [calls, puts] = workloads::black_scholes(input(shape), input(shape), input(shape));
  const Launch launch = compile_one({calls, puts});
  EXPECT_GE(launch.wide_loads(), 3);
  EXPECT_GE(launch.wide_stores(), 2);
}

TEST_F(CompiledCode, Gelu) {
  const Launch gelu = compile_one({workloads::gelu(input({16 * mega}))});
  EXPECT_GE(gelu.wide_loads(), 2);
  EXPECT_GE(gelu.wide_stores(), 2);
}

TEST_F(CompiledCode, Haversine) {
  const auto angles = [&] { return input<double>({4 * mega}); };
  const Launch launch =
      compile_one({workloads::haversine(angles(), angles(), angles(), angles())}, true);
  EXPECT_GE(launch.wide_loads(), 4);
  EXPECT_GE(launch.wide_stores(), 1);
}

TEST_F(CompiledCode, SquaredErrorIsSplitOverTheWholeDevice) {
  const auto launches = compile({workloads::squared_error(input({64 * mega}), input({64 * mega}))});
  ASSERT_EQ(launches.size(), 2);
  EXPECT_EQ(launches[0].groups, 132 * 8);
  EXPECT_EQ(launches[0].wide_loads(), 8);
  EXPECT_EQ(launches[0].shuffles(), shuffles_per_total);
  EXPECT_EQ(launches[0].barriers(), 1);
}

TEST_F(CompiledCode, SoftmaxReadsItsRowOnce) {
  const Launch softmax = compile_one({workloads::softmax(input({4096, 4096}))});
  EXPECT_EQ(softmax.loads(), 4);
  EXPECT_EQ(softmax.wide_loads(), 4);
  EXPECT_EQ(softmax.wide_stores(), 4);
  EXPECT_EQ(softmax.count("ex2."), 16);
  EXPECT_EQ(softmax.shuffles(), 2 * shuffles_per_total);
  EXPECT_EQ(softmax.barriers(), 2);
}

TEST_F(CompiledCode, TheLongestKeptRowDoesNotSpill) {
  EXPECT_EQ(compile_one({workloads::softmax(input({4096, 16384}))}).loads(), 16);
}

TEST_F(CompiledCode, LayerNormReadsItsRowOnce) {
  const Launch launch =
      compile_one({workloads::layer_norm(input({16384, 1024}), input({1024}), input({1024}))});
  EXPECT_EQ(launch.loads(), 3 * 4);
  EXPECT_EQ(launch.wide_loads(), 3 * 4);
  EXPECT_EQ(launch.wide_stores(), 4);
  EXPECT_EQ(launch.shuffles(), 2 * shuffles_per_total);
}

TEST_F(CompiledCode, StandardizeFillsTheDeviceThoughItHasTwentyColumns) {
  const auto launches = compile({workloads::standardize(input<double>({mega, 20}))});
  ASSERT_EQ(launches.size(), 5);
  EXPECT_EQ(launches[0].groups, 132 * 8);
  EXPECT_EQ(launches[2].groups, 132 * 8);
  EXPECT_GE(launches[0].loads(), 8);
  EXPECT_GE(launches[4].wide_loads(), 2);
  EXPECT_GE(launches[4].wide_stores(), 2);
}

TEST_F(CompiledCode, UnalignedViewsHaveManyNarrowLoadsInFlight) {
  const Launch laplacian = compile_one({workloads::laplacian(input({4096, 4096}))});
  EXPECT_EQ(laplacian.wide_loads(), 0);
  EXPECT_GE(laplacian.loads(), 5 * 8);
}

TEST_F(CompiledCode, TransposeAddGoesThroughSharedMemory) {
  const Launch launch =
      compile_one({workloads::transpose_add(input({4096, 4096}), input({4096, 4096}))});
  EXPECT_EQ(launch.loads(), 8);
  EXPECT_EQ(launch.wide_loads(), 8);
  EXPECT_EQ(launch.wide_stores(), 4);
  EXPECT_THAT(launch.log, HasSubstr("16640 bytes smem"));  // 64 lines of 65 floats.
}

TEST_F(CompiledCode, NearestCenterHasOnlyWideLoads) {
  const Launch launch =
      compile_one({workloads::nearest_center(input({mega / 8, 16}), input({32, 16}))});
  EXPECT_GE(launch.wide_loads(), 8);
  EXPECT_EQ(launch.loads(), launch.wide_loads());
}

TEST_F(CompiledCode, NbodySharesEachBodyAmongManyItems) {
  const auto bodies = [&] { return input({4096}); };
  const auto [x, y, z] = workloads::nbody(bodies(), bodies(), bodies(), bodies());
  const Launch nbody = compile_one({x, y, z});
  EXPECT_GE(nbody.groups, 132 * 4);
  EXPECT_GE(nbody.wide_loads(), 4);
}

TEST_F(CompiledCode, SmallTakesOneElementToAnItem) {
  EXPECT_EQ(compile({workloads::small(input({1000}), input({1000}))}).at(0).loads(), 2);
}

TEST_F(CompiledCode, IndicesOf64BitsNeedNoDivision) {
  EXPECT_GE(compile_one({input({100'000, 1, 1000}) + input({300, 1000})}).wide_loads(), 2);
}

TEST_F(CompiledCode, NarrowTypesArePackedToo) {
  const Shape shape{16 * mega};
  EXPECT_GE(compile_one({input<std::uint8_t>(shape) + input<std::uint8_t>(shape)}).wide_loads(), 2);
  EXPECT_GE(compile_one({input<float16>(shape) * 3}).wide_stores(), 1);
}

TEST_F(CompiledCode, AccumulatorsOfEveryKindAreShuffled) {
  const Shape shape{4096, 1000};
  const Launch launch =
      compile_one({any(input<bool>(shape), 1), max(input<std::int8_t>(shape), 1),
                   argmin(input<float16>(shape), 1), sum(input<std::complex<double>>(shape), 1)});
  EXPECT_GE(launch.shuffles(), shuffles_per_total * (1 + 1 + 2 + 4));
}

}  // namespace
}  // namespace kiln::test
