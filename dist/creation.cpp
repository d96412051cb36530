// Makes each rank's block of a new array, and has the ranks agree on the whole.
#include "kiln/dist/creation.hpp"

#include "blocks.hpp"
#include "channel.hpp"
#include "kiln/evaluation.hpp"

namespace kiln::dist {

AnyArray detail::create(std::string_view operation, const Shape& shape,
                        const Distribution& distribution,
                        const std::function<kiln::AnyArray(const Partition&)>& make,
                        std::string_view stream) {
  const Communicator communicator = communicator_of(distribution);
  return communicator.channel().collectively([&] {
    const Partition partition = even_partition(operation, communicator, shape, distribution.axis);
    AnyArray array(partition, make(partition));
    Vote vote = Vote(operation).with(array.dtype()).with(partition);
    if (!stream.empty()) vote.with("from", stream);
    communicator.channel().agree(vote);
    return array;
  });
}

AnyArray detail::create_range(std::string_view operation, const Distribution& distribution,
                              const std::function<kiln::AnyArray()>& make) {
  return communicator_of(distribution).channel().collectively([&] {
    kiln::AnyArray whole = make();
    const Shape shape = whole.shape();
    return create(operation, shape, distribution, [&](const Partition& partition) {
      if (!partition.axis()) return std::move(whole);
      kiln::AnyArray block = sliced(std::move(whole), 0, range_of(partition)).copy();
      // Left lazy, it could lead the scheduler to store the whole range.
      kiln::eval(block);
      return block;
    });
  });
}

AnyArray empty(const Shape& shape, DType type, const Distribution& distribution) {
  return detail::create("empty", shape, distribution, [&](const Partition& partition) {
    return kiln::empty(partition.block_shape(), type, distribution.placement);
  });
}

AnyArray zeros(const Shape& shape, DType type, const Distribution& distribution) {
  return detail::create("zeros", shape, distribution, [&](const Partition& partition) {
    return kiln::zeros(partition.block_shape(), type, distribution.placement);
  });
}

AnyArray ones(const Shape& shape, DType type, const Distribution& distribution) {
  return detail::create("ones", shape, distribution, [&](const Partition& partition) {
    return kiln::ones(partition.block_shape(), type, distribution.placement);
  });
}

AnyArray Rng::draw(std::string_view operation, const Shape& shape, const Distribution& distribution,
                   const std::function<kiln::AnyArray(kiln::Rng&, const Shape&)>& sample) {
  const auto make = [&](const Partition& partition) {
    kiln::Rng window = kiln::Rng(seed_, draws_).window(shape, partition.origin());
    return sample(window, partition.block_shape());
  };
  AnyArray numbers = detail::create(operation, shape, distribution, make,
                                    fmt::format("seed {} after {} draws", seed_, draws_));
  ++draws_;
  return numbers;
}

AnyArray Rng::uniform(const Shape& shape, DType type, double low, double high,
                      const Distribution& distribution) {
  return draw("uniform", shape, distribution, [&](kiln::Rng& window, const Shape& block) {
    return window.uniform(block, type, low, high, distribution.placement);
  });
}

AnyArray Rng::normal(const Shape& shape, DType type, double mean, double deviation,
                     const Distribution& distribution) {
  return draw("normal", shape, distribution, [&](kiln::Rng& window, const Shape& block) {
    return window.normal(block, type, mean, deviation, distribution.placement);
  });
}

AnyArray Rng::bits(const Shape& shape, DType type, const Distribution& distribution) {
  return draw("bits", shape, distribution, [&](kiln::Rng& window, const Shape& block) {
    return window.bits(block, type, distribution.placement);
  });
}

}  // namespace kiln::dist
