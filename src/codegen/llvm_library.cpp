// Calls what takes only whole vectors: SLEEF's entry points, and the processor's estimates.
#include <algorithm>
#include <vector>

#include "codegen/llvm_instructions.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;

#ifdef __x86_64__
constexpr std::string_view narrowest_extension = "sse2";
#else
constexpr std::string_view narrowest_extension;  // SLEEF picks one at run time.
#endif

std::string_view extension(const Target& target) {
  if (target.vector_bytes == 64) return "avx512f";
  if (target.vector_bytes == 32) return "avx2";
  return narrowest_extension;
}

std::string_view accuracy(Op op) {
  if (op == Op::fmod || op == Op::nextafter) return "";  // These are exact.
  return op == Op::hypot ? "u05" : "u10";
}

// SLEEF's plain trigonometric functions choose one range reduction for the whole vector, so a
// lane's last bit would depend on its neighbours. Its "consistent" ones choose lane by lane.
std::string_view family(Op op, std::string_view extension) {
  if ((op != Op::sin && op != Op::cos && op != Op::tan) || extension.empty()) return "";
  return extension == narrowest_extension ? "cinz_" : "finz_";
}

std::string entry_point_name(Op op, Type type, const Target& target) {
  const std::string variant = fmt::format("{}{}", accuracy(op), extension(target));
  return fmt::format("Sleef_{}{}{}{}{}{}", family(op, extension(target)), info(op).name,
                     type.element == DType::float32 ? 'f' : 'd', type.lanes,
                     variant.empty() ? "" : "_", variant);
}

/// Of the target's whole vectors.
Type piece_type(Function& function, DType element) {
  return {element, function.target().vector_bytes / itemsize(element)};
}

// Every width, a scalar's too, goes through the one entry point, so that an element gets the same
// bits wherever it is computed. Padding repeats the last lane, which can add no slow path.
template <class Call>
Operand in_pieces(Function& function, const Operands& operands, const Call& call) {
  const Type type = operands.front().type;
  const int lanes = piece_type(function, type.element).lanes;
  Operands results;
  for (int first = 0; first < type.lanes; first += lanes) {
    const auto source = [&](int lane) { return std::min(first + lane, type.lanes - 1); };
    Operands arguments;
    for (const Operand& operand : operands) {
      arguments.push_back(type.lanes == 1 ? function.splat(operand, lanes)
                                          : function.shuffle(operand, lanes, source));
    }
    results.push_back(call(arguments));
  }
  if (type.lanes == 1) return function.extract(results.front(), 0);
  return function.shuffle(function.concatenate(std::move(results)), type.lanes, std::identity());
}

}  // namespace

Operand print_library_call(Function& function, const ir::Instruction& instruction) {
  const Type piece = piece_type(function, instruction.results.front().type);
  const std::string name = entry_point_name(instruction.op, piece, function.target());
  const Operands operands = function[instruction.operands];
  // Where math is inline, a call serves rare arguments, and the usual path should not spill for it.
  const bool is_rare = function.target().has_fma && instruction.op != Op::nextafter;
  function.declare(fmt::format("declare {} @{}({}) nounwind willreturn memory(none){}", piece, name,
                               fmt::join(std::vector(operands.size(), piece), ", "),
                               is_rare ? " cold" : ""));
  return in_pieces(function, operands, [&](const Operands& arguments) {
    return function.compute(piece, "call {} @{}({})", piece, name, fmt::join(arguments, ", "));
  });
}

std::optional<Operand> estimate_rsqrt(Function& function, const Operand& x) {
  if (x.type.element != DType::float32 || extension(function.target()).empty()) return std::nullopt;
  return in_pieces(function, {x}, [&](const Operands& arguments) {
    const Operand& piece = arguments.front();
    switch (piece.type.lanes) {
      case 4: return function.call(piece.type, "llvm.x86.sse.rsqrt.ps", arguments);
      case 8: return function.call(piece.type, "llvm.x86.avx.rsqrt.ps.256", arguments);
      default:
        return function.call(piece.type, "llvm.x86.avx512.rsqrt14.ps.512",
                             {piece, piece, constant({DType::uint16}, 0xFFFF)});
    }
  });
}

}  // namespace kiln::codegen::llvm
