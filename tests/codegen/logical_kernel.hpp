// Builds logical kernels, with their arguments, in few words.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "codegen/loop_nest.hpp"
#include "ir/term.hpp"

namespace kiln::codegen {

/// Offsets are in elements. Buffers are numbered in the order of `written`.
class LogicalKernel {
 public:
  using Terms = std::vector<ir::Term>;

  explicit LogicalKernel(const std::vector<bool>& written, DType index_type = DType::int32)
      : builder_({.index_type = index_type}) {
    for (const bool is_written : written) builder_.add_buffer({.written = is_written});
  }

  ir::Builder& builder() { return builder_; }
  ir::Term constant(DType type, std::int64_t number) {
    return {builder_, builder_.integer(type, number)};
  }
  /// An extent or a stride that is passed at launch.
  ir::Term argument(std::int64_t number) {
    scalars_.push_back(number);
    return {builder_, builder_.add_scalar(builder_.index_type())};
  }

  ir::Term load(std::uint32_t buffer, DType type, ir::Term offset) {
    return {builder_, builder_.load(buffer, type, offset * itemsize(type))};
  }
  void store(std::uint32_t buffer, ir::Term offset, ir::Term value) {
    builder_.store(buffer, offset * itemsize(value.type()), value);
  }

  void parallel(const ir::Values& extents, const std::function<void(const Terms&)>& body) {
    builder_.parallel(extents, [&](const ir::Values& indices) { body(terms(indices)); });
  }
  using Function = std::function<ir::Values(const Terms&)>;
  Terms reduce(const ir::Values& extents, const ir::Values& identities, const Function& body,
               const Function& combine) {
    return terms(builder_.reduce(
        extents, identities, [&](const ir::Values& indices) { return body(terms(indices)); },
        [&](const ir::Values& both) { return combine(terms(both)); }));
  }
  ir::Term fold(ir::Op op, ir::Term identity, const ir::Values& extents,
                const std::function<ir::Term(const Terms&)>& body) {
    return reduce(
               extents, {identity}, [&](const Terms& indices) { return ir::Values{body(indices)}; },
               [&](const Terms& both) { return ir::Values{both[0].apply(op, both[1])}; })
        .front();
  }

  Problem finish() {
    const std::vector<int> alignments(builder_.signature().buffers.size(), 64);
    return {builder_.finish(), scalars_, alignments};
  }

 private:
  Terms terms(const ir::Values& values) {
    Terms result;
    for (const ir::Value value : values) result.emplace_back(builder_, value);
    return result;
  }

  ir::Builder builder_;
  std::vector<std::int64_t> scalars_;
};

}  // namespace kiln::codegen
