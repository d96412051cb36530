// Scalar code that a graph applies to each element: a traced lambda, a gather, a generator.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "core/gate.hpp"
#include "ir/builder.hpp"
#include "runtime/digest.hpp"

namespace kiln::schedule {

struct Function {
  /// Its region has parameters and yields (`Builder::add_parameter`, `Builder::finish`). It has no
  /// scalars and int64 indices, may branch and loop, and may make aligned loads from its buffers.
  /// Its only effect is `report_fault`.
  ir::Kernel kernel;
  runtime::Digest digest;

  int code_size = 0;  ///< In instructions, roughly.
  int cost = 0;       ///< Of one call, in additions, roughly.
  bool has_loops = false;
  /// Whether a branch or a loop gives it a value. Those cannot leave the loops around the call.
  bool has_control = false;
  bool can_fault = false;
};

using FunctionPtr = std::shared_ptr<const Function>;

FunctionPtr make_function(ir::Kernel kernel);

/// Builds each of a few related functions once. A family is meant to be static, and never ends.
template <class Key>
class FunctionFamily {
 public:
  using Build = ir::Kernel (*)(const Key& key);

  constexpr explicit FunctionFamily(Build build) : build_(build) {}

  FunctionPtr operator()(const Key& key) const {
    const std::lock_guard lock(mutex_);
    if (functions_ == nullptr) functions_ = new std::map<Key, FunctionPtr>;
    FunctionPtr& function = (*functions_)[key];
    if (!function) function = make_function(build_(key));
    return function;
  }

 private:
  Build build_;
  mutable gate::Mutex mutex_;
  mutable std::map<Key, FunctionPtr>* functions_ = nullptr;
};

/// In instructions, roughly.
int code_size_of(ir::Op op);

/// Where the condition holds, reports an int64 code that is not 0. The function goes on, and must
/// still keep within bounds. It may do this once, after it has added its other buffers.
void report_fault(ir::Builder& builder, ir::Value condition, ir::Value code);

/// Gives the buffer and the offset that stand for a function's own.
using Relocate = std::function<void(ir::Access& access, ir::Value& offset)>;

/// Gives the value that stands for a load of one field, or none if it is to be loaded after all.
using Intercept =
    std::function<ir::Value(std::uint32_t buffer, ir::Value offset, ir::Value predicate)>;

/// Builds one call in the current place, and returns the results.
ir::Values expand(const Function& function, ir::Builder& builder, const ir::Values& arguments,
                  const Relocate& relocate = {}, const Intercept& intercept = {});

}  // namespace kiln::schedule
