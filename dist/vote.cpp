// Describes calls and failures in a fixed size, and finds the first that differs.
#include "vote.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>
#include <string>

#include "format.hpp"
#include "kiln/linalg.hpp"

namespace kiln::dist {
namespace {

/// The classes of exception that keep their type on other ranks; each comes before its base.
template <class... Errors>
struct ErrorList {
  template <class Exception>
  static constexpr std::uint8_t number_of() {
    std::uint8_t number = 0;
    (void)((std::is_same_v<Exception, Errors> || (++number, false)) || ...);
    return number;
  }

  static std::uint8_t number_of(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return number_of<OutOfMemory>();
    std::uint8_t number = 0;
    (void)((dynamic_cast<const Errors*>(&error) != nullptr || (++number, false)) || ...);
    return number;
  }

  [[noreturn]] static void raise(std::uint8_t number, const std::string& message) {
    ((number == number_of<Errors>() ? throw Errors(message) : void()), ...);
    throw Error(message);
  }
};

using Errors = ErrorList<ShapeError, IndexError, TypeError, OverflowError, linalg::LinAlgError,
                         ValueError, DeviceError, OutOfMemory, FormatError, CommunicationError>;

}  // namespace

Vote::Vote(std::string_view operation) {
  hash(of_operation, operation.data(), operation.size());
  say(operation);
}

Vote Vote::of_failure(const std::exception_ptr& error) noexcept {
  Vote vote("");
  vote.state_ = State::failed;
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    vote.error_ = Errors::number_of(known);
    vote.say(known.what());
  } catch (...) {
    vote.error_ = Errors::number_of<Error>();
    vote.say("an exception of an unknown type");
  }
  return vote;
}

Vote Vote::farewell() { return Vote("the end of its calls"); }

Vote& Vote::with(DType type) {
  // A struct's number holds only within one process.
  const int size = itemsize(type);
  hash(of_type, name(type).data(), name(type).size());
  hash(of_type, &size, sizeof size);
  say(", ");
  say(name(type));
  return *this;
}

Vote& Vote::with(const Shape& shape) {
  hash(of_shape, shape.begin(), shape.size() * sizeof(std::int64_t));
  say(" ");
  say(text(shape));
  return *this;
}

Vote& Vote::with(const Partition& partition) {
  const int axis = partition.axis().value_or(-1);
  hash(of_shape, partition.shape().begin(), partition.shape().size() * sizeof(std::int64_t));
  hash(of_shape, &axis, sizeof axis);
  hash(of_shape, partition.boundaries().data(),
       partition.boundaries().size() * sizeof(std::int64_t));
  say(" ");
  say(text(partition));
  return *this;
}

Vote& Vote::with_numbers(std::string_view name, const Shape& numbers) {
  std::string list;
  for (const std::int64_t number : numbers)
    list += (list.empty() ? "" : " ") + std::to_string(number);
  return with(name, list);
}

Vote& Vote::with(std::string_view name, std::string_view value) {
  hash(of_arguments, name.data(), name.size());
  hash(of_arguments, value.data(), value.size());
  for (const std::string_view words : {{", "}, name, {" "}, value}) say(words);
  return *this;
}

void Vote::sign(int rank, bool has_more) {
  rank_ = rank;
  has_more_ = has_more;
}

std::string_view Vote::operation() const {
  const std::string_view words = words_.data();
  return words.substr(0, words.find(','));
}

void Vote::raise() const {
  const std::string words = words_.data();
  Errors::raise(error_,
                state_ == State::failed ? fmt::format("{} (on rank {})", words, rank_) : words);
}

// FNV-1a, with the length, so that neighbouring items cannot run together.
void Vote::hash(Subject subject, const void* data, std::size_t bytes) {
  constexpr std::uint64_t prime = 0x100000001b3;
  std::uint64_t digest = (digests_[subject] ^ 0xcbf29ce484222325 ^ bytes) * prime;
  for (std::size_t i = 0; i < bytes; ++i)
    digest = (digest ^ static_cast<const unsigned char*>(data)[i]) * prime;
  digests_[subject] = digest;
}

void Vote::say(std::string_view words) {
  const std::size_t used = std::strlen(words_.data());
  words.copy(words_.data() + used, words_.size() - 1 - used);
}

// It runs inside MPI, so it neither allocates nor throws.
Vote Vote::combined(const Vote& first, const Vote& second) {
  Vote outcome = second.state_ > first.state_ ? second : first;
  outcome.has_more_ = first.has_more_ || second.has_more_;
  if (!outcome.is_unanimous() || first.digests_ == second.digests_) return outcome;

  const auto subject =
      std::ranges::mismatch(first.digests_, second.digests_).in1 - first.digests_.begin();
  outcome.state_ = State::divided;
  outcome.error_ = subject == of_type    ? Errors::number_of<TypeError>()
                   : subject == of_shape ? Errors::number_of<ShapeError>()
                                         : Errors::number_of<ValueError>();
  std::snprintf(outcome.words_.data(), outcome.words_.size(),
                "the ranks disagree: rank %d is at %.170s; rank %d is at %.170s; all must make the "
                "same collective calls",
                first.rank_, first.words_.data(), second.rank_, second.words_.data());
  return outcome;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
void Vote::combine(void* others, void* own, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    // MPI's buffers need not be aligned.
    std::array votes{Vote(""), Vote("")};
    std::memcpy(&votes[0], static_cast<std::byte*>(others) + i * sizeof(Vote), sizeof(Vote));
    std::memcpy(&votes[1], static_cast<std::byte*>(own) + i * sizeof(Vote), sizeof(Vote));
    const Vote outcome = votes[0].rank_ < votes[1].rank_ ? combined(votes[0], votes[1])
                                                         : combined(votes[1], votes[0]);
    std::memcpy(static_cast<std::byte*>(own) + i * sizeof(Vote), &outcome, sizeof(Vote));
  }
}

}  // namespace kiln::dist
