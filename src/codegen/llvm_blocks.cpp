// Spells transposes as rounds of interleaving, each of which is one instruction per register.
#include "codegen/llvm_blocks.hpp"

#include <algorithm>

#include "codegen/cpu_memory.hpp"

namespace kiln::codegen::llvm {
namespace {

int block_lanes(Type field) { return transposed_bytes / itemsize(field.element); }

/// The n vectors are cut into pieces of n lanes, and each square of pieces is transposed.
Operands transposed(Function& function, Operands rows) {
  const Type type = rows.front().type;
  const auto n = static_cast<int>(rows.size());
  for (int round = 1; round < n; round *= 2) {
    Operands next;
    for (int row = 0; row < n; ++row) {
      next.push_back(
          function.shuffle(rows[row / 2], rows[row / 2 + n / 2], type.lanes, [&](int lane) {
            return lane % 2 * type.lanes + lane / n * n + row % 2 * (n / 2) + lane % n / 2;
          }));
    }
    rows = std::move(next);
  }
  return rows;
}

}  // namespace

bool is_block(Type field, int fields) {
  return fields == block_lanes(field) && field.lanes % fields == 0;
}

Operands load_blocks(Function& function, Type field, std::span<const std::string> addresses) {
  const Type block{field.element, block_lanes(field)};
  Operands rows;
  for (int row = 0; row < block.lanes; ++row) {
    Operands blocks;
    for (int lane = row; lane < field.lanes; lane += block.lanes) {
      blocks.push_back(function.load(block, addresses[lane]));
    }
    rows.push_back(function.shuffle(function.concatenate(blocks), field.lanes, std::identity()));
  }
  return transposed(function, rows);
}

void store_blocks(Function& function, const Operands& fields,
                  std::span<const std::string> addresses) {
  const Operands rows = transposed(function, fields);
  const Type type = fields.front().type;
  const int n = block_lanes(type);
  for (int lane = 0; lane < type.lanes; ++lane) {
    const Operand block =
        function.shuffle(rows[lane % n], n, [&](int field) { return lane / n * n + field; });
    function.store(block, addresses[lane]);
  }
}

Operand load_spaced_bytes(Function& function, int lanes, const std::string& address, int pitch) {
  const int span = (lanes - 1) * pitch + 1;
  // Narrower registers have no quick shuffle of bytes between their blocks.
  const bool takes_registers = function.target().vector_bytes == 64 && span >= 64;
  const Type piece{DType::uint8, takes_registers ? 64 : transposed_bytes};
  const int share = piece.lanes / 4;
  const auto start_of = [&](int lane) {
    return std::min(lane / share * share * pitch, span - piece.lanes);
  };
  Operands pieces;
  for (int lane = 0; lane < lanes; lane += share) {
    pieces.push_back(function.load(piece, function.advanced(address, start_of(lane))));
  }
  const Operand spread = function.shuffle(function.concatenate(pieces), 4 * lanes, [&](int byte) {
    const int lane = byte / 4;
    return byte % 4 != 0 ? -1 : lane / share * piece.lanes + lane * pitch - start_of(lane);
  });
  const Type words{DType::uint32, lanes};
  const Type bytes{DType::uint8, lanes};
  return function.compute(bytes, "trunc {} to {}", function.bitcast(spread, words), bytes);
}

}  // namespace kiln::codegen::llvm
