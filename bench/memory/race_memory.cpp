// Races copies and fills against the backend's own calls, and the pool against malloc.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "../suite.hpp"
#include "kiln/copy.hpp"
#include "kiln/kiln.hpp"
#include "kiln/pointer.hpp"
#include "native.hpp"

namespace bench {
namespace {

using Word = std::uint32_t;
using Words = std::vector<Word>;
using Call = std::function<void()>;

constexpr std::int64_t kibibyte = 1 << 10;
constexpr std::int64_t mebibyte = 1 << 20;

void require(bool holds, std::string_view row) {
  if (!holds) throw std::runtime_error(fmt::format("{} gave a wrong result", row));
}

/// Prints a row.
void race(const Options& options, std::string_view name, std::int64_t size, const Call& ours,
          const Call& theirs, double their_scale = 1) {
  auto [our_time, their_time] = best_times_in_turn(options, options.pause_ms / 20, ours, theirs);
  their_time *= their_scale;
  fmt::print("{:<24}{:>10}{:>12.4g}{:>12.4g}{:>8.2f}\n", name, size, our_time * 1e3,
             their_time * 1e3, our_time / their_time);
  std::fflush(stdout);
}

struct Transfer {
  std::string_view name;
  Call ours;
  Call theirs;
  std::function<Words()> result;
  Word filled = 0;  ///< What every word becomes; 0 for a copy.
};

void race_transfers(const Options& options, std::int64_t bytes) {
  const NativeCalls native = native_calls(kiln::default_device());
  const std::int64_t count = bytes / std::int64_t{sizeof(Word)};
  Words data(count);
  std::iota(data.begin(), data.end(), Word{1});
  Words host(count);
  const kiln::Placement on_device{.memory = kiln::Memory::device};
  const kiln::Placement pinned{.memory = kiln::Memory::host};
  const auto source = kiln::from_host(data, {count}, on_device);
  const auto pinned_source = kiln::from_host(data, {count}, pinned);
  auto target = kiln::empty<Word>({count}, on_device);
  auto pinned_target = kiln::empty<Word>({count}, pinned);
  void* const to = target.device_ptr().get();
  const void* const from = source.device_ptr().get();
  void* const pinned_to = pinned_target.host_span().data();
  const void* const pinned_from = pinned_source.host_span().data();

  const auto copy = [](kiln::Array<Word>& destination, const kiln::Array<Word>& array) {
    return [&destination, &array] {
      kiln::copy(destination, array);
      kiln::synchronize(destination);
    };
  };
  const auto fill = [&](Word word) {
    return [&target, word] {
      target.fill(word);
      kiln::synchronize(target);
    };
  };
  const auto upload = [&] {
    kiln::copy(target, data);
    kiln::synchronize(target);
  };
  const auto in_target = [&] { return target.to_vector(); };
  constexpr Word alike = 0x07070707;
  constexpr Word unlike = 0x01020304;
  const std::vector<Transfer> transfers{
      {"upload", upload, [&] { native.upload(to, data.data(), bytes); }, in_target},
      {"upload_pinned", copy(target, pinned_source), [&] { native.upload(to, pinned_from, bytes); },
       in_target},
      {"download", [&] { kiln::copy(host, source); },
       [&] { native.download(host.data(), from, bytes); }, [&] { return host; }},
      {"download_pinned", copy(pinned_target, source),
       [&] { native.download(pinned_to, from, bytes); }, [&] { return pinned_target.to_vector(); }},
      {"device_copy", copy(target, source), [&] { native.copy(to, from, bytes); }, in_target},
      {"fill_bytes", fill(alike), [&] { native.fill(to, alike, bytes); }, in_target, alike},
      {"fill_words", fill(unlike), [&] { native.fill(to, unlike, bytes); }, in_target, unlike}};

  for (const Transfer& transfer : transfers) {
    if (!options.selects(transfer.name)) continue;
    fill(0)();
    transfer.ours();
    require(transfer.result() == (transfer.filled == 0 ? data : Words(count, transfer.filled)),
            transfer.name);
    race(options, transfer.name, bytes, transfer.ours, transfer.theirs);
  }
}

void race_allocation(const Options& options, std::int64_t bytes) {
  const auto ours = [&] { return kiln::empty<std::uint8_t>({bytes}); };
  const auto theirs = [&] {
    void* block = std::malloc(bytes);
    if (block == nullptr) throw std::bad_alloc();
    for (std::int64_t i = 0; i < bytes; i += 4 * kibibyte)
      static_cast<volatile char*>(block)[i] = 1;
    std::free(block);
  };
  require(ours().allocated_bytes() >= bytes, "warm_allocation");
  race(options, "warm_allocation", bytes, ours, theirs);
}

void race_append(std::int64_t count) {
  const auto grow = [](std::int64_t length) {
    auto array = kiln::empty<Word>({0});
    for (Word i = 0; i < length; ++i) array.append(i);
    kiln::synchronize(array);
    return array;
  };
  Words expected(count);
  std::iota(expected.begin(), expected.end(), Word{0});
  require(grow(count).to_vector() == expected, "append");
  const std::int64_t tenth = count / 10;
  // A pass may take seconds, and noise cannot hide a factor of ten.
  race(
      {.repeats = 1, .pause_ms = 0}, "append", count, [&] { grow(count); }, [&] { grow(tenth); },
      static_cast<double>(count) / static_cast<double>(tenth));
}

void race_memory(const Options& options) {
  const auto selects = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return options.selects(name); });
  };
  const auto heading = [](const char* title, const char* size, const char* rival) {
    fmt::print("\n{}\n{:<24}{:>10}{:>12}{:>12}{:>8}\n", title, "", size, "kiln", rival, "ratio");
  };
  if (selects({"upload_pinned", "download_pinned", "device_copy", "fill_bytes", "fill_words"})) {
    heading("Copies and fills, in microseconds. The ratio should not exceed 1.1.", "bytes",
            "backend");
    for (const std::int64_t bytes : {4 * mebibyte, 64 * mebibyte}) {
      if (!kiln::default_device().has_pointers()) {
        fmt::print("skipped: the backend's calls here need shared virtual memory\n");
        break;
      }
      race_transfers(options, bytes / options.shrink / 4 * 4);
    }
  }
  if (options.selects("warm_allocation")) {
    heading("A new array against malloc and a write to each page, in microseconds.", "bytes",
            "malloc");
    for (const std::int64_t bytes : {4 * kibibyte, 256 * kibibyte, 4 * mebibyte, 64 * mebibyte}) {
      race_allocation(options, bytes / options.shrink);
    }
  }
  if (options.selects("append")) {
    heading("Appending one by one against ten times a tenth, in microseconds. Linear time gives 1.",
            "elements", "ten tenths");
    race_append(100'000 / options.shrink);
  }
  kiln::default_device().pool().trim();
}

const Table table("memory", race_memory);

}  // namespace
}  // namespace bench
