// Applies tanh to a raw file of floats of any size, in a fixed amount of the device's memory.
//
// Two lanes take turns: while the device uploads, computes and downloads one lane's chunk, the host
// writes the other's result and reads its next chunk.
#include <array>
#include <charconv>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iostream>
#include <kiln/kiln.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace kn = kiln;

namespace {

class Lane {
 public:
  explicit Lane(std::int64_t chunk)
      : pinned_(kn::empty<float>({chunk}, {.memory = kn::Memory::host})),
        on_device_(kn::empty<float>({chunk}, {.memory = kn::Memory::device})) {}

  /// Reads a chunk and queues its work. False at the end of the file.
  bool start(std::istream& input) {
    const std::span<float> room = pinned_.host_span();
    input.read(reinterpret_cast<char*>(room.data()), std::ssize(std::as_bytes(room)));
    if (input.bad()) throw std::runtime_error("cannot read the input");
    if (input.gcount() % sizeof(float) != 0)
      throw std::runtime_error("the input ends within a float");
    count_ = input.gcount() / std::streamsize{sizeof(float)};

    const kn::StreamScope in(stream_);
    auto chunk = on_device_(kn::slice(count_));
    kn::copy(chunk, pinned_(kn::slice(count_)));
    chunk.assign(tanh(chunk));
    kn::copy(pinned_(kn::slice(count_)), chunk);
    return count_ > 0;
  }

  /// Waits for this lane alone, and writes its result.
  void finish(std::ostream& output) {
    const std::span<float> result = pinned_(kn::slice(count_)).host_span();
    output.write(reinterpret_cast<const char*>(result.data()), std::ssize(std::as_bytes(result)));
    count_ = 0;
  }

 private:
  kn::Stream stream_;
  kn::Array<float> pinned_;
  kn::Array<float> on_device_;
  std::int64_t count_ = 0;
};

/// 0 unless it is a positive number.
int parse_kibibytes(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && value > 0 ? value : 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::int64_t limit = std::int64_t{argc == 4 ? parse_kibibytes(argv[3]) : 65536} * 1024;
  if (argc < 3 || argc > 4 || limit == 0) {
    std::cerr << "usage: pipeline INPUT OUTPUT [POOL_LIMIT_KIB]\n";
    return 2;
  }
  std::ifstream input(argv[1], std::ios::binary);
  if (!input) throw std::runtime_error(std::string("cannot open ") + argv[1]);
  std::ofstream output(argv[2], std::ios::binary);
  if (!output) throw std::runtime_error(std::string("cannot open ") + argv[2]);

  const kn::Pool pool = kn::default_device().pool();
  pool.set_limit(limit);
  // Four buffers, each of which the pool may round up by an eighth.
  const std::int64_t chunk = limit / 5 / std::int64_t{sizeof(float)};
  std::array lanes{Lane(chunk), Lane(chunk)};

  std::size_t chunks = 0;
  for (; lanes[chunks % 2].start(input); ++chunks) lanes[(chunks + 1) % 2].finish(output);
  lanes[(chunks + 1) % 2].finish(output);
  if (!output.flush()) throw std::runtime_error(std::string("cannot write ") + argv[2]);

  std::cout << chunks << " chunks on " << kn::default_device().id() << ", in at most "
            << pool.peak_bytes() << " bytes\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "pipeline: " << error.what() << '\n';
  return 1;
}
