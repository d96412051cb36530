// Chooses the chunks of a split reduction, and rewrites the kernel into its two stages.
#include "codegen/split_reduction.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Values;

/// Chunks start at multiples of this, so that they keep the alignment of the whole.
constexpr std::int64_t chunk_unit = 64;
constexpr std::int64_t min_groups_per_unit = 8;

/// One reduction's longest axis, in units, is dealt out as evenly as possible.
struct Cut {
  const Instruction* reduction = nullptr;
  std::size_t axis = 0;
  std::int64_t units = 0;
};

/// The scalars that both stages gain: these two, then each cut's units per chunk and spare units.
enum AddedScalar : std::uint8_t { chunk_count, part_count, first_cut };

/// Whether the root holds only reductions, of which none needs another's result.
bool has_independent_reductions(const ir::Kernel& kernel, const Instruction& root) {
  std::vector<bool> is_reduced(kernel.value_count);
  const auto any_reduced = [&](const Values& values) {
    return std::ranges::any_of(values,
                               [&](ir::Value value) -> bool { return is_reduced[value.id]; });
  };
  for (const Instruction& instruction : root.regions[0].body) {
    bool depends = any_reduced(instruction.operands);
    for (const ir::Region& region : instruction.regions) {
      depends = depends || any_reduced(region.yields);
      walk(region,
           [&](const Instruction& inner) { depends = depends || any_reduced(inner.operands); });
    }
    if (instruction.op == Op::parallel || (instruction.op == Op::reduce && depends)) return false;
    for (const ir::Value result : instruction.results) {
      is_reduced[result.id] = depends || instruction.op == Op::reduce;
    }
  }
  return true;
}

/// Whether the largest access finds its neighbours in other rows, so that rows share a task.
bool walks_columns(const LoopNest& nest) {
  const auto largest = std::ranges::max_element(
      nest.accesses(), {}, [&](const LoopNest::Access& access) { return nest.footprint(access); });
  return std::ranges::any_of(nest.root().axes, [&](const LoopNest::Axis& axis) {
    return largest->loop != 0 && std::abs(nest.stride(*largest, axis)) == largest->bytes;
  });
}

/// How a device likes its work: as tasks for a CPU's threads, or as a GPU's groups.
struct Appetite {
  std::int64_t tasks = 0;
  std::int64_t columns_per_task = 0;
  /// A shorter reduction is not worth a second launch, nor a smaller chunk a task.
  std::int64_t min_length = 0;
  double min_chunk_work = 0;
};

Appetite appetite_of(const Target& target) {
  if (target.is_cpu()) {
    return {.tasks = 128, .columns_per_task = 64, .min_length = 1024, .min_chunk_work = 1 << 17};
  }
  const std::int64_t groups_per_unit =
      std::max<std::int64_t>(target.resident_items / target.group_size, min_groups_per_unit);
  return {.tasks = target.compute_units * groups_per_unit,
          .columns_per_task = 32,
          .min_length = 2048,
          .min_chunk_work = 1 << 15};
}

std::int64_t wanted_chunks(const LoopNest& nest, const Appetite& appetite) {
  const std::int64_t tasks =
      divide_up(nest.root().size, walks_columns(nest) ? appetite.columns_per_task : 1);
  if (4 * tasks > appetite.tasks) return 1;
  const std::int64_t chunks = appetite.tasks / tasks;
  const double affordable = nest.work() / static_cast<double>(tasks) / appetite.min_chunk_work;
  return static_cast<std::int64_t>(std::min(static_cast<double>(chunks), affordable));
}

std::vector<Cut> find_cuts(const LoopNest& nest, std::int64_t min_length) {
  std::vector<Cut> cuts;
  for (const int child : nest.root().children) {
    const LoopNest::Loop& loop = nest.loops()[child];
    const auto longest = std::ranges::max_element(loop.axes, {}, &LoopNest::Axis::extent);
    if (loop.size < min_length || longest->extent < 2 * chunk_unit) continue;
    cuts.push_back({loop.instruction, static_cast<std::size_t>(longest - loop.axes.begin()),
                    divide_up(longest->extent, chunk_unit)});
  }
  return cuts;
}

/// The parts buffer holds an array for each accumulator, with a row of parts for each chunk.
class Stage : public ir::Rewriter {
 public:
  Stage(const Problem& problem, const ir::Signature& signature, const Instruction& root,
        const std::vector<Cut>& cuts)
      : Rewriter(problem.kernel, signature), root_(root), cuts_(cuts) {}

 protected:
  Term added(std::size_t number) {
    return term(builder().scalar(source().signature.scalars.size() + number));
  }
  std::uint32_t parts() const { return source().signature.buffers.size(); }
  const Instruction& root() const { return root_; }
  const std::vector<Cut>& cuts() const { return cuts_; }

  const Cut* cut_of(const Instruction& instruction) const {
    const auto cut = std::ranges::find(cuts_, &instruction, &Cut::reduction);
    return cut == cuts_.end() ? nullptr : &*cut;
  }

  Term part_offset(ir::Value accumulator, Term chunk) {
    std::int64_t before = 0;
    std::int64_t bytes = 0;
    for (const Cut& cut : cuts_) {
      for (const ir::Value result : cut.reduction->results) {
        if (result == accumulator) before = bytes;
        bytes += itemsize(result.type);
      }
    }
    Term step = index(itemsize(accumulator.type));
    Term offset = added(part_count) * before;
    for (std::size_t axis = root_.operands.size(); axis-- > 0;) {
      offset = offset + term(mapped(root_.regions[0].parameters[axis])) * step;
      step = step * mapped(root_.operands[axis]);
    }
    return offset + chunk * step;
  }

 private:
  const Instruction& root_;
  const std::vector<Cut>& cuts_;
};

class ChunkStage final : public Stage {
 public:
  using Stage::Stage;

 private:
  Values rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::store && !is_in_chunk_) return {};  // The second stage does it.
    if (&instruction != &root()) return copy(instruction);
    const Values extents = ir::joined({added(chunk_count)}, mapped(instruction.operands));
    builder().parallel(extents, [&](const Values& indices) {
      map(root().regions[0].parameters, slice(indices, 1));
      for (const Instruction& inner : root().regions[0].body) {
        if (const Cut* cut = cut_of(inner)) {
          is_in_chunk_ = true;
          reduce_chunk(*cut, term(indices[0]));
          is_in_chunk_ = false;
        } else if (inner.op == Op::reduce) {
          map(inner.results, identities(inner));
        } else {
          visit(inner);
        }
      }
    });
    return {};
  }

  void reduce_chunk(const Cut& cut, Term chunk) {
    const Instruction& reduction = *cut.reduction;
    const std::size_t scalars = first_cut + 2 * (&cut - cuts().data());
    const auto start_of = [&](Term number) {
      return (number * added(scalars) + number.apply(Op::minimum, added(scalars + 1))) * chunk_unit;
    };
    Values extents = mapped(slice(reduction.operands, 0, rank_of(reduction)));
    const Term begin = start_of(chunk);
    extents[cut.axis] = start_of(chunk + 1).apply(Op::minimum, extents[cut.axis]) - begin;

    const Values results = builder().reduce(
        extents, identities(reduction),
        [&](Values indices) {
          indices[cut.axis] = begin + indices[cut.axis];
          return expand(reduction.regions[0], indices);
        },
        [&](const Values& both) { return expand(reduction.regions[1], both); });
    map(reduction.results, results);
    for (std::size_t i = 0; i < results.size(); ++i) {
      builder().store(parts(), part_offset(reduction.results[i], chunk), results[i]);
    }
  }

  bool is_in_chunk_ = false;
};

class TotalStage final : public Stage {
 public:
  using Stage::Stage;

 private:
  Values rewrite(const Instruction& instruction) override {
    if (cut_of(instruction) == nullptr) return copy(instruction);
    return builder().reduce(
        {added(chunk_count)}, identities(instruction),
        [&](const Values& chunk) {
          Values terms;
          for (const ir::Value result : instruction.results) {
            terms.push_back(
                builder().load(parts(), result.type, part_offset(result, term(chunk[0]))));
          }
          return terms;
        },
        [&](const Values& both) { return expand(instruction.regions[1], both); });
  }
};

}  // namespace

std::optional<SplitReduction> split_reduction(const Problem& problem, const Target& target) {
  const LoopNest nest(problem);
  const Instruction& root = *nest.root().instruction;
  const Appetite appetite = appetite_of(target);
  const std::vector<Cut> cuts = find_cuts(nest, appetite.min_length);
  if (cuts.empty() || !has_independent_reductions(problem.kernel, root)) return std::nullopt;
  std::int64_t chunks = wanted_chunks(nest, appetite);
  for (const Cut& cut : cuts) chunks = std::min(chunks, cut.units);
  if (chunks < 2) return std::nullopt;

  // A multiple of the largest alignment, so that each accumulator's array is aligned.
  const std::int64_t parts = round_up(chunks * nest.root().size, 16);
  SplitReduction split;
  split.first.scalars = problem.scalars;
  split.first.scalars.insert(split.first.scalars.end(), {chunks, parts});
  for (const Cut& cut : cuts) {
    split.first.scalars.insert(split.first.scalars.end(), {cut.units / chunks, cut.units % chunks});
    for (const ir::Value result : cut.reduction->results) {
      split.parts_bytes += parts * itemsize(result.type);
    }
  }
  split.first.alignments = problem.alignments;
  split.first.alignments.push_back(1);
  split.second = split.first;

  ir::Signature signature = problem.kernel.signature;
  signature.scalars.resize(split.first.scalars.size(), signature.index_type);
  signature.buffers.emplace_back();
  split.second.kernel = TotalStage(problem, signature, root, cuts).run();
  signature.buffers.back().written = true;
  split.first.kernel = ChunkStage(problem, signature, root, cuts).run();
  return split;
}

}  // namespace kiln::codegen
