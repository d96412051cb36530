// Maps a transposing kernel: a group reads tiles along one axis, and computes along the other.
#include <algorithm>
#include <bit>

#include "codegen/gpu_mapper.hpp"
#include "core/arithmetic.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Term;
using ir::Values;

class TileMapper final : public GpuMapper {
 public:
  using GpuMapper::GpuMapper;

 private:
  /// Where a pack starts in the tile.
  struct Place {
    Term line;    ///< Across the axis that is being walked.
    Term column;  ///< Along it.
  };

  const Tiling& tiling() const { return plan().tiling; }

  void map_root(const Instruction& root) override {
    for (const Instruction* load : tiling().loads) {
      const std::int64_t bytes = tiling().bytes(itemsize(load->results.front().type));
      tiles_.push_back(builder().add_buffer({ir::Space::local, true, bytes}));
    }
    const std::size_t inner = root.operands.size() - 1;
    const Values corner = tile_corner(root);
    walk_tile(root, corner, tiling().axis, inner, tiling().packing);
    builder().barrier();
    is_filled_ = true;
    walk_tile(root, corner, inner, tiling().axis, plan().packings.front());
  }

  Values tile_corner(const Instruction& root) {
    Values counts = mapped(root.operands);
    std::vector<std::int64_t> numbers;
    for (const LoopNest::Axis& axis : nest().root().axes) numbers.push_back(axis.extent);
    const std::initializer_list<std::size_t> tiled = {tiling().axis, counts.size() - 1};
    for (const std::size_t axis : tiled) {
      numbers[axis] = divide_up(numbers[axis], tiling().side);
      counts[axis] = argument(numbers[axis]);
    }
    Values corner = unravel(group(), radices(counts, numbers));
    for (const std::size_t axis : tiled) corner[axis] = term(corner[axis]) * tiling().side;
    return corner;
  }

  /// Goes down one strip of the tile after another. A strip has a column for each bank of local
  /// memory, so a warp's items meet different banks whichever axis they walk.
  void walk_tile(const Instruction& root, const Values& corner, std::size_t along,
                 std::size_t across, const Packing& packing) {
    constexpr int strip_bits = std::countr_zero(static_cast<unsigned>(Tiling::strip));
    const int side_bits = std::countr_zero(static_cast<unsigned>(tiling().side));
    const Values extents = mapped(root.operands);
    std::vector<Pack> packs;
    places_.clear();
    for (int i = 0; i < packing.count; ++i) {
      const Term position = (item() + i * plan().group_size) * packing.width;
      const Term strip = position >> (strip_bits + side_bits);
      const Place place{(position >> strip_bits) & (tiling().side - 1),
                        (position & (Tiling::strip - 1)) + strip * Tiling::strip};
      Values indices = corner;
      indices[along] = place.column + corner[along];
      indices[across] = place.line + corner[across];
      packs.push_back({indices, (term(indices[along]) < extents[along]) &
                                    (term(indices[across]) < extents[across])});
      places_.push_back(place);
    }
    expand_packs(root.regions.front(), along, packing, packs);
  }

  // While the tiles are filled, the body stores nothing, so all but their loads is dead code.
  std::vector<Values> access_pack(const PackAccess& access) override {
    const auto found = std::ranges::find(tiling().loads, access.instruction);
    if (found == tiling().loads.end()) {
      if (access.instruction->op == ir::Op::store && !is_filled_) return {};
      return GpuMapper::access_pack(access);
    }
    const std::uint32_t tile = tiles_[found - tiling().loads.begin()];
    const DType type = access.instruction->results.front().type;
    const int pitch = tiling().pitch(itemsize(type));
    const auto [line, column] = places_[access.pack];

    std::vector<Values> results;
    if (is_filled_) {
      for (std::size_t i = 0; i < access.operands.size(); ++i) {
        results.push_back(
            {builder().load(tile, type, (column + i) * pitch + line * itemsize(type))});
      }
      return results;
    }
    results = GpuMapper::access_pack(access);
    for (std::size_t i = 0; i < results.size(); ++i) {
      builder().store(tile, line * pitch + (column + i) * itemsize(type), results[i].front());
    }
    return results;
  }

  std::vector<std::uint32_t> tiles_;  ///< For each of the tiling's loads.
  std::vector<Place> places_;         ///< For each pack of the current walk.
  bool is_filled_ = false;
};

}  // namespace

Mapping map_to_tiles(const Problem& problem, const LoopNest& nest, const GpuPlan& plan) {
  return TileMapper(problem, nest, plan).apply();
}

}  // namespace kiln::codegen
