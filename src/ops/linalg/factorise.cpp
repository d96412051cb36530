// Runs one of LAPACK's routines on a batch, on its device or through the host.
#include "ops/linalg/factorise.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/elementwise.hpp"
#include "kiln/linalg.hpp"
#include "ops/library_call.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/vendors.hpp"

namespace kiln::ops {
namespace {

using library::Factorisation;
using linalg::LinAlgError;
using Statuses = std::vector<std::int32_t>;

/// An array, and the member of the task that points to it.
struct Binding {
  const detail::Handle* array;
  library::Memory Factorisation::* member;
  bool is_input = false;
  bool is_output = false;
};

std::vector<Binding> bindings_of(Routine routine, const Factors& factors) {
  const bool keeps_matrix = routine != Routine::solve && routine != Routine::eigvalsh &&
                            routine != Routine::eig && routine != Routine::svd;
  std::vector<Binding> bindings = {
      {&factors.matrix.handle(), &Factorisation::matrix, true, keeps_matrix},
      {&factors.values.handle(), &Factorisation::values, routine == Routine::form_q, true},
      {&factors.left.handle(), &Factorisation::left, routine == Routine::solve, true},
      {&factors.right.handle(), &Factorisation::right, false, true}};
  std::erase_if(bindings, [](const Binding& binding) { return !*binding.array; });
  return bindings;
}

Factorisation describe(Routine routine, const Factors& factors) {
  const Shape& shape = factors.matrix.shape();
  Factorisation task{.routine = routine,
                     .type = factors.matrix.dtype(),
                     .count = element_count(batch_of(shape)),
                     .rows = columns_of(shape),
                     .columns = rows_of(shape)};
  if (factors.left.handle()) task.left_columns = factors.left.size() / (task.count * task.rows);
  if (routine == Routine::form_q) task.reflectors = factors.values.shape().back();
  return task;
}

Statuses run_on_device(library::LinearAlgebra& vendor, Factorisation task,
                       std::vector<Binding> bindings) {
  const graph::Place place(graph::device_of(*bindings.front().array), Memory::device);
  const auto call = [&](const auto& work) {
    std::vector<graph::Use> uses;
    uses.reserve(bindings.size());
    for (const Binding& binding : bindings) uses.push_back({binding.array, true});
    call_library(uses, [&](const library::Queue& queue, std::span<const library::Memory> memory) {
      for (std::size_t index = 0; index < memory.size(); ++index) {
        task.*bindings[index].member = memory[index];
      }
      work(queue);
    });
  };
  std::int64_t bytes = 0;
  call([&](const library::Queue& queue) { bytes = vendor.workspace_bytes(queue, task); });
  const Handle status = graph::allocate(DType::int32, {task.count}, place);
  const Handle workspace = bytes > 0 ? graph::allocate(DType::uint8, {bytes}, place) : Handle();
  bindings.push_back({&status, &Factorisation::status});
  if (workspace) bindings.push_back({&workspace, &Factorisation::workspace});
  call([&](const library::Queue& queue) { vendor.factorise(queue, task); });
  Statuses statuses(task.count);
  graph::download(status, statuses.data());
  return statuses;
}

Statuses run_through_host(library::LinearAlgebra& vendor, Factorisation task,
                          const std::vector<Binding>& bindings) {
  std::vector<std::vector<std::byte>> copies;
  copies.reserve(bindings.size());
  for (const Binding& binding : bindings) {
    std::byte* const copy = copies.emplace_back(graph::bytes_of(*binding.array)).data();
    if (binding.is_input) graph::download(*binding.array, copy);
    task.*binding.member = {copy};
  }
  Statuses statuses(task.count);
  task.status = {statuses.data()};
  vendor.factorise({}, task);
  for (std::size_t index = 0; index < bindings.size(); ++index) {
    if (!bindings[index].is_output) continue;
    const std::array uses = {graph::Use{bindings[index].array, true}};
    graph::access(uses, [&](runtime::Stream& stream, std::span<const runtime::BufferArgument> to) {
      stream.upload(*to[0].buffer, to[0].offset, copies[index].data(), std::ssize(copies[index]));
    });
  }
  return statuses;
}

/// "the matrix at index (1, 2) of the batch", from its position in the array that was factorised.
std::string name_matrix(std::int64_t position, const Shape& factorised, const Shape& batch) {
  if (batch.empty()) return "the matrix";
  Shape index = batch;
  for (std::size_t back = 1; back <= batch.size(); ++back) {
    const std::int64_t extent = factorised[factorised.size() - 2 - back];
    index[batch.size() - back] = position % extent;
    position /= extent;
  }
  return fmt::format("the matrix at index {} of the batch", index);
}

/// The routines that iterate may never end, or may print complaints, on anything else.
void check_finite(std::string_view operation, const AnyArray& matrices, const Shape& batch) {
  const std::vector<bool> is_finite = all(isfinite(matrices), {-2, -1}).to_vector<bool>();
  const auto fault = std::find(is_finite.begin(), is_finite.end(), false);
  if (fault == is_finite.end()) return;
  fail<LinAlgError>("{}: {} holds NaN or infinity", operation,
                    name_matrix(fault - is_finite.begin(), matrices.shape(), batch));
}

Statuses run(std::string_view operation, const Factors& factors, const Factorisation& task,
             const Shape& batch) {
  std::vector<Binding> bindings = bindings_of(task.routine, factors);
  library::LinearAlgebra* const own =
      find_factoriser(factors.matrix.device().internal(), task.routine);
  library::LinearAlgebra& vendor = own != nullptr ? *own : host_factoriser(operation);
  if (!vendor.can_factorise(task)) {
    fail<ShapeError>("{}: matrices of {} by {} are too large for {}, whose sizes have 32 bits",
                     operation, task.rows, task.columns, vendor.detail());
  }
  if (iterates(task.routine)) check_finite(operation, factors.matrix, batch);
  try {
    return own != nullptr ? run_on_device(vendor, task, std::move(bindings))
                          : run_through_host(vendor, task, bindings);
  } catch (const std::bad_alloc&) {
    fail<OutOfMemory>("{}: the host has no room to factorise matrices of {} by {}", operation,
                      task.rows, task.columns);
  }
}

[[noreturn]] void fail_with(std::string_view operation, Routine routine, std::int32_t status,
                            std::string_view matrix) {
  if (status < 0) {
    fail<DeviceError>("{}: the library refused argument {} for {}", operation, -status, matrix);
  }
  if (routine == Routine::solve) {
    fail<LinAlgError>("{}: {} is singular; use {}", operation, matrix,
                      operation == "solve" ? "lstsq" : "pinv");
  }
  if (routine == Routine::cholesky) {
    fail<LinAlgError>("{}: {} is not positive definite, from its leading minor of order {} on",
                      operation, matrix, status);
  }
  fail<LinAlgError>("{}: the iteration does not converge for {}", operation, matrix);
}

}  // namespace

void factorise(std::string_view operation, Routine routine, const Factors& factors,
               const Shape& batch) {
  if (factors.matrix.size() == 0) return;
  const Statuses statuses = run(operation, factors, describe(routine, factors), batch);
  // A determinant of zero is an answer.
  const auto fault = std::ranges::find_if(statuses, [&](std::int32_t status) {
    return routine == Routine::lu ? status < 0 : status != 0;
  });
  if (fault == statuses.end()) return;
  fail_with(operation, routine, *fault,
            name_matrix(fault - statuses.begin(), factors.matrix.shape(), batch));
}

AnyArray transposed(AnyArray x) { return matrix_transpose(std::move(x)).copy(); }

Singular decompose_singular(std::string_view operation, AnyArray x, Vectors vectors) {
  const Shape batch = batch_of(x.shape());
  const DType type = x.dtype();
  // The libraries take tall matrices. A wide one, as it lies in memory, is its own tall transpose.
  const bool is_wide = rows_of(x.shape()) < columns_of(x.shape());
  Factors factors{is_wide ? std::move(x).copy() : transposed(std::move(x))};
  const auto& [matrix, values, left, right] = factors;
  const std::int64_t tall = columns_of(matrix.shape());
  const std::int64_t narrow = rows_of(matrix.shape());
  factors.values = empty_beside(matrix, extended(batch, {narrow}), real_type(type));
  if (vectors != Vectors::none) {
    const Shape shape = extended(batch, {vectors == Vectors::full ? tall : narrow, tall});
    check_shape(operation, shape, type);
    factors.left = narrow == 0 && vectors == Vectors::full ? identities_beside(matrix, batch, tall)
                                                           : empty_beside(matrix, shape, type);
    factors.right = empty_beside(matrix, extended(batch, {narrow, narrow}), type);
  }
  factorise(operation, Routine::svd, factors, batch);
  if (vectors == Vectors::none) return {.s = values};
  if (is_wide) return {right, values, left};
  return {matrix_transpose(left), values, matrix_transpose(right)};
}

}  // namespace kiln::ops
