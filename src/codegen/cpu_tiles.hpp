// A group's copy, in local memory, of the elements that a transposed load reads.
#pragma once

#include <cstdint>
#include <optional>

#include "codegen/cpu_plan.hpp"
#include "ir/term.hpp"

namespace kiln::codegen {

/// Of an axis's indices.
struct Range {
  ir::Term begin;
  ir::Term end;
};

/// It is written with lanes along a row, and read with lanes down a column. Rows and columns go by
/// the kernel's own indices.
class CpuTile {
 public:
  CpuTile(ir::Builder& builder, const CpuPlan::Transpose& plan, DType type, Range columns,
          Range rows);

  void write(ir::Value column, ir::Value row, ir::Value element) const;
  /// Goes before the reads of each column, in order.
  void prepare(ir::Value column, int lanes) const;
  ir::Value read(ir::Value column, ir::Value row) const;

 private:
  ir::Term tile_offset(ir::Term column, ir::Term row) const;
  ir::Term strip_offset(ir::Term column, ir::Term row) const;

  ir::Builder* builder_;
  DType type_;
  Range columns_;
  Range rows_;
  std::int64_t side_;
  int strip_width_;
  std::uint32_t tile_;
  std::optional<std::uint32_t> strip_;
};

}  // namespace kiln::codegen
