// A stand-in for cuFFT that checks its arguments, and sums each transform's definition.
//
// It takes every liberty that the real one may: it overwrites its work area and a real result's
// input, and gives NaN for such an input that is not Hermitian.
#include <cufft.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>

#include "../../linalg/stand_ins/stand_in.hpp"

namespace kiln::stand_in {
namespace {

using Wide = std::complex<long double>;
using Extents = std::vector<std::int64_t>;

/// The real library lacks some very large sizes. Tests reach that with this one.
constexpr std::int64_t unsupported_extent = 131;

std::int64_t product_of(const Extents& extents) {
  std::int64_t product = 1;
  for (const std::int64_t extent : extents) product *= extent;
  return product;
}

/// Where one side's elements lie.
struct Side {
  Side() = default;
  Side(Extents own, const long long* embedding, long long step, long long between)
      : extents(std::move(own)), embedded(extents), distance(product_of(extents)) {
    if (embedding == nullptr) return;
    require(step > 0 && between > 0, "strides and distances must be positive");
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      require(embedding[axis] >= extents[axis], "an embedding must hold the transform");
      embedded[axis] = embedding[axis];
    }
    stride = step;
    distance = between;
  }

  /// Of the element that is `flat` in row-major order.
  std::int64_t position(std::int64_t member, std::int64_t flat) const {
    std::int64_t at = member * distance;
    std::int64_t step = stride;
    for (std::size_t axis = extents.size(); axis-- > 0; step *= embedded[axis]) {
      at += flat % extents[axis] * step;
      flat /= extents[axis];
    }
    return at;
  }

  std::int64_t span(std::int64_t batch) const {
    return position(batch - 1, product_of(extents) - 1) + 1;
  }

  Extents extents;
  Extents embedded;
  std::int64_t stride = 1;
  std::int64_t distance = 0;
};

struct Plan : Session {
  bool allocates = true;
  Extents extents;  ///< Empty until it is made.
  Side input;
  Side output;
  cufftType type = CUFFT_C2C;
  std::int64_t batch = 0;
  std::int64_t work_bytes = 0;
  void* work_area = nullptr;
};

std::mutex plans_mutex;
std::map<cufftHandle, Plan> plans;

Plan& plan_of(cufftHandle handle) {
  const std::scoped_lock lock(plans_mutex);
  const auto found = plans.find(handle);
  require(found != plans.end(), "the plan must exist");
  require(found->second.context == Session::current_context(), "its context must be current");
  return found->second;
}

/// Transforms a dense array along each axis in turn.
void sum_definition(std::vector<Wide>& values, const Extents& extents, int sign) {
  std::int64_t inner = std::ssize(values);
  for (const std::int64_t n : extents) {
    inner /= n;
    std::vector<Wide> sums(values.size());
    for (std::int64_t at = 0; at < std::ssize(values); ++at) {
      const std::int64_t k = at / inner % n;
      for (std::int64_t j = 0; j < n; ++j) {
        const long double turns = static_cast<long double>(j * k % n) / n;
        sums[at] += values[at + ((j - k) * inner)] *
                    std::polar(1.L, sign * 2 * std::numbers::pi_v<long double> * turns);
      }
    }
    values = std::move(sums);
  }
}

template <class Input, class Output>
void transform_member(const Plan& plan, std::int64_t member, const Input* input, Output* output,
                      int sign) {
  const std::int64_t n = plan.extents.back();
  std::vector<Wide> values(product_of(plan.extents));
  for (std::int64_t at = 0; at < std::ssize(values); ++at) {
    if constexpr (std::is_floating_point_v<Output>) {
      const Wide term(input[plan.input.position(member, std::min(at, n - at))]);
      values[at] = 2 * at > n ? std::conj(term) : term;
      if (2 * at % n == 0 && term.imag() != 0) values[at] = std::numeric_limits<float>::quiet_NaN();
    } else {
      values[at] = Wide(input[plan.input.position(member, at)]);
    }
  }
  sum_definition(values, plan.extents, sign);
  const std::int64_t kept = plan.output.extents.back();
  for (std::int64_t at = 0; at < product_of(plan.output.extents); ++at) {
    const Wide value = values[(at / kept * n) + (at % kept)];
    if constexpr (std::is_floating_point_v<Output>) {
      output[plan.output.position(member, at)] = static_cast<Output>(value.real());
    } else {
      output[plan.output.position(member, at)] = Output(value);
    }
  }
}

template <class Input, class Output>
cufftResult execute(const char* name, cufftHandle handle, cufftType type, void* from, void* to,
                    int sign) {
  return entry(name, CUFFT_INVALID_VALUE, [&] {
    const Plan& plan = plan_of(handle);
    constexpr bool gives_real = std::is_floating_point_v<Output>;
    constexpr std::size_t alignment = std::max(sizeof(Input), sizeof(Output));
    require(!plan.extents.empty() && plan.type == type, "the plan must be made for this type");
    require(sign == CUFFT_FORWARD || sign == CUFFT_INVERSE, "the direction must be one of the two");
    require(from != to, "the stand-in has no transforms in place");
    require(!gives_real || plan.extents.size() == 1, "the stand-in's real results have one axis");
    for (const void* pointer : {from, to}) {
      require(reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0,
              "pointers must be aligned as complex numbers");
    }
    Job job(&plan);
    const std::int64_t input_span = plan.input.span(plan.batch);
    Input* const destroyed = gives_real ? job.output<Input>(from, input_span) : nullptr;
    const Input* const input = gives_real ? destroyed : job.input<Input>(from, input_span);
    auto* const output = job.output<Output>(to, plan.output.span(plan.batch));
    char* work = nullptr;
    if (!plan.allocates && plan.work_bytes > 0) {
      require(plan.work_area != nullptr, "a work area must be set");
      work = job.output<char>(plan.work_area, plan.work_bytes);
    }
    job.submit([=] {
      for (std::int64_t member = 0; member < plan.batch; ++member)
        transform_member(plan, member, input, output, sign);
      if (destroyed != nullptr) std::fill_n(destroyed, input_span, Input(-777));
      if (work != nullptr) std::fill_n(work, plan.work_bytes, '\xff');
    });
  });
}

using Single = std::complex<float>;
using Double = std::complex<double>;

}  // namespace
}  // namespace kiln::stand_in

using namespace kiln::stand_in;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cufftResult cufftGetProperty(libraryPropertyType property, int* value) {
  *value = property == MAJOR_VERSION ? CUFFT_VER_MAJOR : 0;
  return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle* handle) {
  return entry(__func__, CUFFT_SETUP_FAILED, [&] {
    static cufftHandle last = 0;
    const std::scoped_lock lock(plans_mutex);
    plans.try_emplace(*handle = ++last);
  });
}

cufftResult cufftDestroy(cufftHandle handle) {
  return entry(__func__, CUFFT_INVALID_PLAN, [&] {
    plan_of(handle);
    const std::scoped_lock lock(plans_mutex);
    plans.erase(handle);
  });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  return entry(__func__, CUFFT_INVALID_PLAN, [&] {
    require(plan_of(handle).extents.empty(), "it must come before the plan is made");
    plan_of(handle).allocates = allocates != 0;
  });
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* n, long long* inembed,
                                long long istride, long long idist, long long* onembed,
                                long long ostride, long long odist, cufftType type, long long batch,
                                size_t* work_bytes) {
  if (rank == 1 && n[0] == unsupported_extent) return CUFFT_INVALID_SIZE;
  return entry(__func__, CUFFT_INVALID_VALUE, [&] {
    Plan& plan = plan_of(handle);
    require(plan.extents.empty(), "a plan is made once");
    require(rank >= 1 && rank <= 3, "the rank must be 1, 2 or 3");
    require(batch > 0 && *std::min_element(n, n + rank) > 0, "sizes must be positive");
    require((inembed == nullptr) == (onembed == nullptr), "both sides are embedded, or neither");
    const Extents whole(n, n + rank);
    Extents half = whole;
    half.back() = (half.back() / 2) + 1;
    plan.input = {type == CUFFT_C2R || type == CUFFT_Z2D ? half : whole, inembed, istride, idist};
    plan.output = {type == CUFFT_R2C || type == CUFFT_D2Z ? half : whole, onembed, ostride, odist};
    plan.extents = whole;
    plan.type = type;
    plan.batch = batch;
    // As in the real one, some plans need none.
    const std::int64_t points = product_of(whole);
    *work_bytes = plan.work_bytes = (points & (points - 1)) == 0 ? 0 : points * batch * 16;
  });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* area) {
  return entry(__func__, CUFFT_INVALID_PLAN, [&] { plan_of(handle).work_area = area; });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  return entry(__func__, CUFFT_INVALID_PLAN, [&] { plan_of(handle).stream = stream; });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* from, cufftComplex* to, int sign) {
  return execute<Single, Single>(__func__, plan, CUFFT_C2C, from, to, sign);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal* from, cufftComplex* to) {
  return execute<float, Single>(__func__, plan, CUFFT_R2C, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* from, cufftReal* to) {
  return execute<Single, float>(__func__, plan, CUFFT_C2R, from, to, CUFFT_INVERSE);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int sign) {
  return execute<Double, Double>(__func__, plan, CUFFT_Z2Z, from, to, sign);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return execute<double, Double>(__func__, plan, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return execute<Double, double>(__func__, plan, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
