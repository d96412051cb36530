// What a rank says of the collective that it has reached, or of its failure, and how votes combine.
//
// Every vote has one size and goes through one all-reduce, so ranks that have gone different ways
// still meet, and find that out.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <exception>
#include <string_view>

#include "kiln/dist/partition.hpp"
#include "kiln/dtype.hpp"

namespace kiln::dist {

class Vote {
 public:
  /// For a call of this name. The `with` members add what else the ranks must have in common.
  explicit Vote(std::string_view operation);
  static Vote of_failure(const std::exception_ptr& error) noexcept;
  /// From a rank that will make no more calls.
  static Vote farewell();

  Vote& with(DType type);
  Vote& with(const Shape& shape);
  Vote& with(const Partition& partition);
  Vote& with_numbers(std::string_view name, const Shape& numbers);
  Vote& with(std::string_view name, std::string_view value);

  /// `has_more` of the outcome tells whether any rank had more work.
  void sign(int rank, bool has_more);
  bool has_more() const { return has_more_; }

  /// Of a vote that has not been combined.
  std::string_view operation() const;

  bool is_unanimous() const { return state_ == State::unanimous; }
  /// Throws what the outcome says.
  [[noreturn]] void raise() const;

  /// An `MPI_User_function`.
  static void combine(void* others, void* own, int* count, MPI_Datatype* type);

 private:
  /// In rising order of precedence.
  enum class State : std::uint8_t { unanimous, divided, failed };
  /// A difference in an earlier one is reported first.
  enum Subject : std::uint8_t { of_operation, of_type, of_shape, of_arguments, subject_count };

  void hash(Subject subject, const void* data, std::size_t bytes);
  void say(std::string_view words);
  static Vote combined(const Vote& first, const Vote& second);

  std::array<std::uint64_t, subject_count> digests_{};
  std::int32_t rank_ = 0;
  State state_ = State::unanimous;
  std::uint8_t error_ = 0;  ///< The class of exception.
  bool has_more_ = false;
  std::array<char, 473> words_{};  ///< Ends with a zero.
};

static_assert(sizeof(Vote) == 512, "the manual gives this size");

}  // namespace kiln::dist
