// Ten rounds of two multiplications each.
#include "ops/random/philox.hpp"

namespace kiln::ops {
namespace {

using ir::Term;

constexpr int rounds = 10;
constexpr std::array<std::uint32_t, 2> multipliers = {0xD2511F53, 0xCD9E8D57};
constexpr std::array<std::uint32_t, 2> key_steps = {0x9E3779B9, 0xBB67AE85};

Term low(Term wide) { return wide.cast(DType::uint32); }
Term high(Term wide) { return low(wide >> 32); }

}  // namespace

PhiloxBlock philox(Term block, Term draw, Term key) {
  PhiloxBlock words = {low(block), high(block), low(draw), high(draw)};
  std::array keys = {low(key), high(key)};
  for (int round = 0; round < rounds; ++round) {
    const Term first = words[0].cast(DType::uint64) * multipliers[0];
    const Term second = words[2].cast(DType::uint64) * multipliers[1];
    words = {high(second) ^ words[1] ^ keys[0], low(second), high(first) ^ words[3] ^ keys[1],
             low(first)};
    keys = {keys[0] + key_steps[0], keys[1] + key_steps[1]};
  }
  return words;
}

}  // namespace kiln::ops
