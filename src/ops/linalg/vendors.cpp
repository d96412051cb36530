// Which library multiplies and factorises on which device.
#include "ops/linalg/vendors.hpp"

#include "core/format.hpp"
#include "runtime/library_loader.hpp"

namespace kiln::ops {
namespace {

using Vendor = runtime::OptionalLibrary<library::LinearAlgebra>;

const Vendor openblas("openblas");

}  // namespace

library::LinearAlgebra* find_multiplier(const runtime::Device& device) {
  return device.target().is_cpu() ? openblas.find() : nullptr;
}

library::LinearAlgebra* find_factoriser(const runtime::Device& device, library::Routine routine) {
  library::LinearAlgebra* found = device.target().is_cpu() ? openblas.find() : nullptr;
  return found != nullptr && found->has_routine(routine) ? found : nullptr;
}

library::LinearAlgebra& host_factoriser(std::string_view operation) {
  if (library::LinearAlgebra* found = openblas.find()) return *found;
  fail<DeviceError>("{}: needs the openblas library, which is off: {}", operation,
                    openblas.status().detail);
}

}  // namespace kiln::ops
