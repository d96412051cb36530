// Reduces to one rank and broadcasts, since an all-reduce may round differently on each.
//
// MPI's own operations leave NaN and overflow undefined, so these are kiln's.
#include "combine.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <span>

#include "kiln/creation.hpp"
#include "kiln/manipulation.hpp"

namespace kiln::dist {
namespace {

template <class T>
struct Candidate {
  T value;
  std::int64_t position;
};

template <class T>
T add(T a, T b) {
  return a + b;
}

template <class T>
T multiply(T a, T b) {
  return a * b;
}

template <class T, Combination Extreme>
bool beats(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
  return Extreme == Combination::min ? a < b : a > b;
}

template <class T, Combination Extreme>
T better_value(T a, T b) {
  return beats<T, Extreme>(b, a) ? b : a;
}

template <class T, Combination Extreme>
Candidate<T> better_candidate(Candidate<T> a, Candidate<T> b) {
  if (a.position > b.position) std::swap(a, b);
  return b.position != nowhere && beats<T, Extreme>(b.value, a.value) ? b : a;
}

/// An `MPI_User_function`. MPI's buffers need not be aligned.
template <class T, T (*Function)(T, T)>
void fold(void* others, void* own, int* count, MPI_Datatype* /*type*/) {
  const std::size_t bytes = *count * sizeof(T);
  for (std::size_t offset = 0; offset < bytes; offset += sizeof(T)) {
    T a;
    T b;
    std::memcpy(&a, static_cast<std::byte*>(others) + offset, sizeof(T));
    std::memcpy(&b, static_cast<std::byte*>(own) + offset, sizeof(T));
    const T result = Function(a, b);
    std::memcpy(static_cast<std::byte*>(own) + offset, &result, sizeof(T));
  }
}

template <class T>
MPI_User_function* arithmetic_in(Combination combination) {
  return combination == Combination::sum ? fold<T, add<T>> : fold<T, multiply<T>>;
}

MPI_User_function* arithmetic_for(Combination combination, DType type) {
  switch (type) {
    case DType::float32: return arithmetic_in<float>(combination);
    case DType::float64: return arithmetic_in<double>(combination);
    case DType::complex64: return arithmetic_in<std::complex<float>>(combination);
    case DType::complex128: return arithmetic_in<std::complex<double>>(combination);
    default: return arithmetic_in<std::uint64_t>(combination);  // Which wraps int64 rightly too.
  }
}

/// Calls the function with a value of a real combining type.
template <class Function>
auto with_ordered(DType type, const Function& function) {
  switch (type) {
    case DType::bool_: return function(std::uint8_t{});
    case DType::int64: return function(std::int64_t{});
    case DType::uint64: return function(std::uint64_t{});
    case DType::float32: return function(float{});
    default: return function(double{});
  }
}

MPI_User_function* function_for(Combination combination, DType type) {
  if (combination == Combination::sum || combination == Combination::prod)
    return arithmetic_for(combination, type);
  return with_ordered(type, [&]<class T>(T /*tag*/) -> MPI_User_function* {
    return combination == Combination::min ? fold<T, better_value<T, Combination::min>>
                                           : fold<T, better_value<T, Combination::max>>;
  });
}

void reduce_everywhere(Channel& channel, const Vote& vote, std::span<std::byte> items,
                       int item_bytes, MPI_User_function* function) {
  channel.agree(vote);
  const Reducer reducer(item_bytes, function);
  const std::size_t chunk = channel.chunk_bytes() / item_bytes * item_bytes;
  for (std::size_t offset = 0; offset < items.size(); offset += chunk) {
    std::byte* const start = &items[offset];
    const auto count = static_cast<int>(std::min(chunk, items.size() - offset) / item_bytes);
    const bool is_root = channel.rank() == 0;
    channel.check(MPI_Reduce(is_root ? MPI_IN_PLACE : start, is_root ? start : nullptr, count,
                             reducer.type(), reducer.operation(), 0, channel.native()),
                  "MPI_Reduce");
    channel.check(MPI_Bcast(start, count, reducer.type(), 0, channel.native()), "MPI_Bcast");
  }
}

std::vector<std::byte> bytes_of(kiln::AnyArray values, DType type) {
  if (values.dtype() != type) values = kiln::astype(std::move(values), type);
  std::vector<std::byte> bytes(values.nbytes());
  values.to_bytes(bytes);
  return bytes;
}

}  // namespace

DType combining_type(DType type) {
  if (is_half(type)) return DType::float32;
  if (is_integer(type)) return is_signed_integer(type) ? DType::int64 : DType::uint64;
  return type;
}

kiln::AnyArray combine(Channel& channel, const Vote& vote, Combination combination,
                       kiln::AnyArray partial) {
  const DType type = combining_type(partial.dtype());
  // The sum of bools is their `or`, as in a product of matrices.
  if (is_bool(type) && combination == Combination::sum) combination = Combination::max;
  const Shape shape = partial.shape();
  const Placement placement = partial.placement();
  std::vector<std::byte> bytes = bytes_of(std::move(partial), type);
  reduce_everywhere(channel, vote, bytes, itemsize(type), function_for(combination, type));
  return kiln::from_bytes(bytes, shape, type, placement);
}

std::vector<std::int64_t> choose(Channel& channel, const Vote& vote, Combination extreme,
                                 kiln::AnyArray values, std::vector<std::int64_t> positions) {
  const DType type = combining_type(values.dtype());
  const std::vector<std::byte> bytes = bytes_of(std::move(values), type);
  with_ordered(type, [&]<class T>(T /*tag*/) {
    std::vector<Candidate<T>> candidates(positions.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
      std::memcpy(&candidates[i].value, &bytes[i * sizeof(T)], sizeof(T));
      candidates[i].position = positions[i];
    }
    reduce_everywhere(
        channel, vote, std::as_writable_bytes(std::span(candidates)), sizeof(Candidate<T>),
        extreme == Combination::min ? fold<Candidate<T>, better_candidate<T, Combination::min>>
                                    : fold<Candidate<T>, better_candidate<T, Combination::max>>);
    std::ranges::transform(candidates, positions.begin(), &Candidate<T>::position);
  });
  return positions;
}

}  // namespace kiln::dist
