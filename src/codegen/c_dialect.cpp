// The table of C dialects.
#include "codegen/c_dialect.hpp"

#include <stdexcept>

#include "core/format.hpp"

namespace kiln::codegen {
namespace {

constexpr CDialect opencl{
    .types = {"bool", "char", "short", "int", "long", "uchar", "ushort", "uint", "ulong", "", "",
              "float", "double", "", ""},
    .preamble = "#pragma OPENCL FP_CONTRACT OFF\n",
    .float64_preamble = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
    .wide_atomics_preamble =
        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
        "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n",
    // PoCL's optimiser would merge the barriers before and at the end of a loop. A branch in the
    // loop then becomes its back edge, and PoCL lets one item take that for all.
    .barrier_preamble =
        "#ifdef POCL_DEVICE_ADDRESS_BITS\n"
        "#define UNMERGED __attribute__((nomerge))\n"
        "#else\n"
        "#define UNMERGED\n"
        "#endif\n",
    .function = "kernel __attribute__((reqd_work_group_size({group_size}, 1, 1)))\nvoid {name}",
    .global_pointer = "global ",
    .local_pointer = "local ",
    .restrict_keyword = "restrict",
    .passes_offsets = true,
    .local_buffer = "local char {name}[{bytes}] __attribute__((aligned(64)))",
    .item_buffer = "char {name}[{bytes}] __attribute__((aligned(16)))",
    .group_id = "get_group_id(0)",
    .item_id = "get_local_id(0)",
    .barrier = "UNMERGED barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .bitcast = "as_{type}({value})",
    .atomics = {{{"atomic_add", "atom_add"},
                 {"atomic_min", "atom_min"},
                 {"atomic_max", "atom_max"},
                 {"atomic_and", "atom_and"},
                 {"atomic_or", "atom_or"},
                 {"atomic_xor", "atom_xor"},
                 {"atomic_xchg", "atom_xchg"},
                 {"atomic_cmpxchg", "atom_cmpxchg"}}},
    .signed_multiply_high = {"mul_hi"},
    .unsigned_multiply_high = {"mul_hi"},
    .population_count = {"popcount"},
    .leading_zeros = {"clz"},
};

constexpr CDialect cuda{
    .types = {"bool", "signed char", "short", "int", "long long", "unsigned char", "unsigned short",
              "unsigned", "unsigned long long", "", "", "float", "double", "", ""},
    .preamble =
        "template <class To, class From>\n"
        "__device__ To bit_cast(From from) { To to; memcpy(&to, &from, sizeof to); return to; }\n",
    // Without the 1, the assembler aims at 32 registers, and then waits for loads in turn or
    // spills.
    .function = "extern \"C\" __global__ void __launch_bounds__({group_size}, 1) {name}",
    .restrict_keyword = "__restrict__",
    .local_buffer = "__shared__ __align__(64) char {name}[{bytes}]",
    .item_buffer = "__align__(16) char {name}[{bytes}]",
    .group_id = "blockIdx.x",
    .item_id = "threadIdx.x",
    .barrier = "__syncthreads()",
    .bitcast = "bit_cast<{type}>({value})",
    .shuffle_xor = "__shfl_xor_sync(0xffffffffu, {value}, {mask})",
    .atomics = {{{"atomicAdd"},
                 {"atomicMin"},
                 {"atomicMax"},
                 {"atomicAnd"},
                 {"atomicOr"},
                 {"atomicXor"},
                 {"atomicExch"},
                 {"atomicCAS"}}},
    .adds_floats_atomically = true,
    .signed_multiply_high = {"__mulhi", "__mul64hi"},
    .unsigned_multiply_high = {"__umulhi", "__umul64hi"},
    .population_count = {"__popc", "__popcll"},
    .leading_zeros = {"__clz", "__clzll"},
};

}  // namespace

std::string_view CDialect::spell(DType type) const {
  const std::string_view spelling = types.at(static_cast<std::size_t>(type));
  if (spelling.empty()) fail<std::logic_error>("print_c: {} is not a legal type", type);
  return spelling;
}

const CDialect& c_dialect(Dialect dialect) {
  if (dialect == Dialect::llvm) fail<std::logic_error>("print_c: the target does not compile C");
  return dialect == Dialect::cuda ? cuda : opencl;
}

}  // namespace kiln::codegen
