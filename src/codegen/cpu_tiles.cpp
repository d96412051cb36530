// Lays out a tile, and turns a strip of its columns at a time into rows.
#include "codegen/cpu_tiles.hpp"

#include "codegen/cpu_memory.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using ir::Value;
using ir::Values;

/// Keeps a tile's rows from falling into the same few sets of the cache.
constexpr std::int64_t padding = 64;

std::uint32_t add_local(ir::Builder& builder, std::int64_t bytes) {
  return builder.add_buffer({.space = ir::Space::local, .written = true, .bytes = bytes});
}

}  // namespace

CpuTile::CpuTile(ir::Builder& builder, const CpuPlan::Transpose& plan, DType type, Range columns,
                 Range rows)
    : builder_(&builder),
      type_(type),
      columns_(columns),
      rows_(rows),
      side_(plan.side),
      strip_width_(transposed_bytes / itemsize(type)),
      tile_(add_local(builder, side_ * (side_ * itemsize(type) + padding))) {
  if (plan.turns_strips) strip_ = add_local(builder, side_ * transposed_bytes);
}

Term CpuTile::tile_offset(Term column, Term row) const {
  return column * itemsize(type_) + row * (side_ * itemsize(type_) + padding);
}

Term CpuTile::strip_offset(Term column, Term row) const {
  return ((column & (strip_width_ - 1)) * side_ + row) * itemsize(type_);
}

void CpuTile::write(Value column, Value row, Value element) const {
  builder_->store(tile_, tile_offset(column - columns_.begin, row - rows_.begin), element);
}

// The side is a whole number of strips and of steps, so what lies beyond the edge is only garbage.
void CpuTile::prepare(Value column, int lanes) const {
  if (!strip_) return;
  const std::uint32_t strip = *strip_;
  const Term first = column - columns_.begin;
  const auto turn = [&](Value base, const Values&) {
    const Term row = first.like(builder_->lane_id()) + base;
    const Values fields =
        builder_->load({.buffer = tile_}, type_, strip_width_, 1, tile_offset(first, row), {});
    for (int field = 0; field < strip_width_; ++field)
      builder_->store(strip, strip_offset(first.like(field), row), fields[field]);
    return Values{};
  };
  builder_->if_(equal(first & (strip_width_ - 1), 0), [&] {
    return builder_->loop(first.like(0), rows_.end - rows_.begin, first.like(lanes), {}, turn);
  });
}

Value CpuTile::read(Value column, Value row) const {
  const Term across = column - columns_.begin;
  const Term down = row - rows_.begin;
  return strip_ ? builder_->load(*strip_, type_, strip_offset(across, down))
                : builder_->load(tile_, type_, tile_offset(across, down));
}

}  // namespace kiln::codegen
