// Which library multiplies and factorises on which device.
#include "ops/linalg/vendors.hpp"

#include "core/format.hpp"
#include "runtime/library_loader.hpp"

namespace kiln::ops {
namespace {

using codegen::Dialect;
using Vendor = runtime::OptionalLibrary<library::LinearAlgebra>;

const Vendor openblas("openblas");
const Vendor clblast("clblast");
const Vendor cublas("cublas");
const Vendor cusolver("cusolver");

}  // namespace

library::LinearAlgebra* find_multiplier(const runtime::Device& device) {
  switch (device.target().dialect) {
    case Dialect::llvm: return openblas.find();
    case Dialect::opencl: return clblast.find();
    case Dialect::cuda: return cublas.find();
  }
  return nullptr;
}

library::LinearAlgebra* find_factoriser(const runtime::Device& device, library::Routine routine) {
  if (device.target().dialect == Dialect::opencl) return nullptr;
  library::LinearAlgebra* found = (device.target().is_cpu() ? openblas : cusolver).find();
  return found != nullptr && found->has_routine(routine) ? found : nullptr;
}

library::LinearAlgebra& host_factoriser(std::string_view operation) {
  if (library::LinearAlgebra* found = openblas.find()) return *found;
  fail<DeviceError>("{}: needs the openblas library, which is off: {}", operation,
                    openblas.status().detail);
}

}  // namespace kiln::ops
