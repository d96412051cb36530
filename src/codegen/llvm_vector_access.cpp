// Spells an access with whole vectors: as one span that is shuffled, or as a gather or a scatter.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "codegen/cpu_memory.hpp"
#include "codegen/llvm_blocks.hpp"
#include "codegen/llvm_instructions.hpp"
#include "codegen/llvm_transfer.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;
using ir::Value;

constexpr int page_bytes = 4096;

// LLVM's masked intrinsics, which take one address or a vector of them.

Operand masked_read(Function& function, std::string_view kind, Type type,
                    std::string_view address_suffix, std::string_view address_type,
                    const std::string& address, const Operand& mask) {
  const std::string name =
      fmt::format("@llvm.masked.{}.{}.{}", kind, type.suffix(), address_suffix);
  function.declare(
      fmt::format("declare {0} {1}({2}, i32, {3}, {0})", type, name, address_type, mask.type));
  return function.compute(type, "call {} {}({} {}, i32 {}, {}, {})", type, name, address_type,
                          address, itemsize(type.element), mask, constant(type, 0));
}

void masked_write(Function& function, std::string_view kind, const Operand& value,
                  std::string_view address_suffix, std::string_view address_type,
                  const std::string& address, const Operand& mask) {
  const std::string name =
      fmt::format("@llvm.masked.{}.{}.{}", kind, value.type.suffix(), address_suffix);
  function.declare(
      fmt::format("declare void {}({}, {}, i32, {})", name, value.type, address_type, mask.type));
  function.line("call void {}({}, {} {}, i32 {}, {})", name, value, address_type, address,
                itemsize(value.type.element), mask);
}

/// Where the hardware lacks these, LLVM would write a branch for every lane.
bool has_masked_moves(const Transfer& transfer, const Target& target) {
  return target.vector_bytes == 64 || (target.vector_bytes == 32 && transfer.size() >= 4);
}

/// Whether the address is less than `limit` bytes past a multiple of `period`.
Operand lies_below(Function& function, const std::string& address, int period, int limit) {
  const std::string number = function.assign("ptrtoint ptr {} to i64", address);
  return function.compute({DType::bool_}, "icmp ult i64 {}, {}",
                          function.assign("and i64 {}, {}", number, period - 1), limit);
}

Type span_type(const Transfer& transfer) {
  return {transfer.type.element,
          (transfer.type.lanes - 1) * std::abs(transfer.pitch) + transfer.fields};
}

std::string span_address(Function& function, const Transfer& transfer) {
  return element_address(function, transfer, transfer.base,
                         transfer.pitch < 0 ? (transfer.type.lanes - 1) * transfer.pitch : 0);
}

/// Maps lanes to their order in memory, and back.
int rank(const Transfer& transfer, int lane) {
  return transfer.pitch < 0 ? transfer.type.lanes - 1 - lane : lane;
}

Operand span_mask(Function& function, const Transfer& transfer) {
  const int pitch = std::abs(transfer.pitch);
  return function.shuffle(*transfer.mask, span_type(transfer).lanes, [&](int element) {
    return element % pitch < transfer.fields ? rank(transfer, element / pitch) : -1;
  });
}

bool is_widened_bytes(const Function& function, const Transfer& transfer) {
  const auto is_widened = [&](Value result) { return function.is_widened(result); };
  return transfer.size() == 1 && transfer.pitch > 1 && transfer.pitch <= max_shuffled_fields &&
         transfer.type.lanes % 16 == 0 &&
         std::ranges::all_of(transfer.instruction->results, is_widened);
}

/// A span with gaps stops short of a whole register. Two halves that overlap do not.
Operands load_halves(Function& function, const Transfer& transfer) {
  const Type half{transfer.type.element, (transfer.type.lanes + 1) / 2 * std::abs(transfer.pitch)};
  const int high_start = span_type(transfer).lanes - half.lanes;
  const std::string address = span_address(function, transfer);
  const Operand low = function.load(half, address);
  const Operand high =
      function.load(half, element_address(function, transfer, address, high_start));
  Operands results;
  for (int field = 0; field < transfer.fields; ++field) {
    results.push_back(function.shuffle(low, high, transfer.type.lanes, [&](int lane) {
      const int element = rank(transfer, lane) * std::abs(transfer.pitch) + field;
      return element < half.lanes ? element : half.lanes + element - high_start;
    }));
  }
  return results;
}

Operands load_span(Function& function, const Transfer& transfer) {
  if (!transfer.mask && is_widened_bytes(function, transfer)) {
    Operands results;
    for (int field = 0; field < transfer.fields; ++field) {
      results.push_back(load_spaced_bytes(function, transfer.type.lanes,
                                          element_address(function, transfer, transfer.base, field),
                                          transfer.pitch));
      results.back().type = transfer.type;
    }
    return results;
  }
  if (!transfer.mask && std::abs(transfer.pitch) > transfer.fields)
    return load_halves(function, transfer);
  const Type type = span_type(transfer);
  const std::string address = span_address(function, transfer);
  const Operand span = transfer.mask ? masked_read(function, "load", type, "p0", "ptr", address,
                                                   span_mask(function, transfer))
                                     : function.load(type, address);
  Operands results;
  for (int field = 0; field < transfer.fields; ++field) {
    results.push_back(function.shuffle(span, transfer.type.lanes, [&](int lane) {
      return rank(transfer, lane) * std::abs(transfer.pitch) + field;
    }));
  }
  return results;
}

Operands store_span(Function& function, const Transfer& transfer) {
  const Operand span = function.shuffle(function.concatenate(transfer.sources),
                                        span_type(transfer).lanes, [&](int element) {
                                          return element % transfer.fields * transfer.type.lanes +
                                                 rank(transfer, element / transfer.fields);
                                        });
  const std::string address = span_address(function, transfer);
  const int vector_bytes = function.target().vector_bytes;
  if (transfer.mask) {
    masked_write(function, "store", span, "p0", "ptr", address, span_mask(function, transfer));
  } else if (transfer.instruction->access.streaming &&
             span.type.lanes * transfer.size() % vector_bytes == 0) {
    function.declare("!0 = !{i32 1}");
    const auto stream = [&] {
      function.line("store {}, ptr {}, align {}, !nontemporal !0", span, address, vector_bytes);
      return Operands{};
    };
    function.branch(lies_below(function, address, vector_bytes, 1), stream, [&] {
      function.store(span, address);
      return Operands{};
    });
  } else {
    function.store(span, address);
  }
  return {};
}

Operand lane_offsets(Function& function, const Transfer& transfer) {
  if (transfer.offsets) return *transfer.offsets;
  const Operand lanes = sequence(transfer.type.with(DType::int64), std::identity());
  return function.compute(lanes.type, "mul {}, {}", lanes,
                          function.splat(transfer.stride, transfer.type.lanes).name);
}

Operands gather(Function& function, const Transfer& transfer) {
  const Operand offsets = lane_offsets(function, transfer);
  Operands results;
  for (int field = 0; field < transfer.fields; ++field) {
    results.push_back(masked_read(
        function, "gather", transfer.type, fmt::format("v{}p0", transfer.type.lanes),
        fmt::format("<{} x ptr>", transfer.type.lanes),
        function.advanced(element_address(function, transfer, transfer.base, field), offsets),
        transfer.mask_or_all()));
  }
  return results;
}

Operands scatter(Function& function, const Transfer& transfer) {
  masked_write(
      function, "scatter", transfer.sources.front(), fmt::format("v{}p0", transfer.type.lanes),
      fmt::format("<{} x ptr>", transfer.type.lanes),
      function.advanced(transfer.base, lane_offsets(function, transfer)), transfer.mask_or_all());
  return {};
}

}  // namespace

bool fits_one_span(const Transfer& transfer, const Target& target) {
  const int pitch = std::abs(transfer.pitch);
  // Spreading a mask over many fields takes long to compile, mostly for the sake of a tail.
  if (pitch < transfer.fields ||
      (transfer.mask && (!has_masked_moves(transfer, target) || transfer.fields > 2)))
    return false;
  return pitch == transfer.fields || (transfer.is_load() && pitch <= max_shuffled_fields);
}

Operands move_span(Function& function, const Transfer& transfer) {
  return transfer.is_load() ? load_span(function, transfer) : store_span(function, transfer);
}

// In the page of an active lane, the others cannot fault.
Operands load_within_page(Function& function, const Transfer& transfer) {
  const Operand& mask = *transfer.mask;
  const Operand is_safe =
      combine(function, Op::bit_and, function.any(mask),
              lies_below(function, transfer.base, page_bytes,
                         page_bytes - transfer.type.lanes * transfer.size() + 1));
  const auto whole = [&] {
    return Operands{function.select(mask, function.load(transfer.type, transfer.base),
                                    constant(transfer.type, 0))};
  };
  return function.branch(is_safe, whole, [&] { return move_lane_by_lane(function, transfer); });
}

bool has_gathers(const Transfer& transfer, const Target& target) {
  // LLVM 19 pads other counts of lanes with undefined addresses, and may then give a gather one
  // register for both addresses and results, which is an illegal instruction.
  if (!std::has_single_bit(static_cast<unsigned>(transfer.type.lanes))) return false;
  // One scatter per field would let a lower lane's field overwrite a higher lane's.
  return target.vector_bytes == 64 && transfer.size() >= 4 &&
         (transfer.is_load() || transfer.fields == 1);
}

Operands gather_or_scatter(Function& function, const Transfer& transfer) {
  return transfer.is_load() ? gather(function, transfer) : scatter(function, transfer);
}

}  // namespace kiln::codegen::llvm
