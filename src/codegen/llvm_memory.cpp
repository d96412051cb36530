// Spells each load, store and atomic in the form that suits its addresses, its mask and the target.
#include <algorithm>
#include <cstdlib>
#include <optional>

#include "codegen/cpu_memory.hpp"
#include "codegen/llvm_blocks.hpp"
#include "codegen/llvm_instructions.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Op;
using ir::Value;

constexpr Type offset_type{DType::int64};

constexpr int page_bytes = 4096;

/// One access. It moves `fields` values of one type for each lane, with bools as bytes.
class Transfer {
 public:
  Transfer(Function& function, const ir::Instruction& instruction)
      : function_(function),
        instruction_(instruction),
        op_(instruction.op),
        access_(instruction.access) {
    const ir::Values sources = ir::slice(instruction.operands, 2);
    const ir::Values& fields = op_ == Op::store ? sources : instruction.results;
    type_ = {stored_type(fields.front().type), fields.front().lanes};
    size_ = itemsize(type_.element);
    fields_ = static_cast<int>(fields.size());
    for (const Operand& source : function[sources]) {
      sources_.push_back(convert(function, source, type_.element));
    }
    if (instruction.operands[1].lanes > 1) mask_ = function[instruction.operands[1]];
    locate(instruction.operands[0]);
  }

  /// Returns what was read, if anything.
  Operands print() {
    if (op_ == Op::load && access_.streaming) return prefetch();
    if (type_.lanes == 1) return one_lane(base_, sources_);
    if (op_ == Op::atomic) return update();
    if (!mask_ && !offsets_ && is_block(type_, fields_) && !fits_one_span()) return transpose();
    if (fits_one_span()) return op_ == Op::load ? load_span() : store_span();
    if (has_gathers() && (mask_ || offsets_)) return op_ == Op::load ? gather() : scatter();
    if (mask_ && offsets_ && op_ == Op::load) divert_inactive_lanes();
    if (mask_ && op_ == Op::load && pitch_ == 1 && fields_ == 1) return load_within_page(*mask_);
    return mask_ ? lane_by_lane() : unrolled();
  }

 private:
  // Lane i is at `base_ + offsets_[i]` if there are offsets, and else at `base_ + i × stride_`.

  void locate(Value offset) {
    base_ = Function::buffer(access_.buffer);
    stride_ = constant(offset_type, static_cast<std::uint64_t>(std::int64_t{access_.lane_stride}));
    if (offset.lanes == 1) {
      base_ = advanced(base_, widened(offset));
      if (access_.lane_stride % size_ == 0) pitch_ = access_.lane_stride / size_;
    } else if (!locate_strided(offset)) {
      offsets_ = widened(offset);
    }
  }

  /// The address of each lane, for scattered offsets. Scalar addressing adds, scales and widens for
  /// nothing, and a lane is quicker to load from the stack than to extract.
  std::vector<std::string> scattered_addresses() {
    std::string base = base_;
    Operand indices = *offsets_;
    Operand scale = constant(offset_type, 1);
    if (!base.empty() && instruction_.operands[0].type == DType::int64) {
      Value rest = instruction_.operands[0];
      if (const auto [shared, other] = split_off_scalar(rest, Op::add); shared) {
        base = advanced(base, function_[shared]);
        rest = other;
      }
      if (const auto [shared, other] = split_off_scalar(rest, Op::multiply); shared) {
        scale = function_[shared];
        rest = other;
      }
      const ir::Instruction* cast = function_.defined_by(rest, Op::cast);
      indices = function_[cast != nullptr && is_integer(cast->operands[0].type) ? cast->operands[0]
                                                                                : rest];
    }
    const std::string slot = function_.scratch(0);
    write(indices, slot);
    const Type index{indices.type.element};
    std::vector<std::string> addresses;
    for (int lane = 0; lane < type_.lanes; ++lane) {
      const Operand number = convert(
          function_,
          read(index, function_.assign("getelementptr {}, ptr {}, i64 {}", index, slot, lane)),
          DType::int64);
      addresses.push_back(base.empty()
                              ? function_.assign("inttoptr {} to ptr", number)
                              : advanced(base, combine(function_, Op::multiply, number, scale)));
    }
    return addresses;
  }

  /// If the vector is a scalar `op` another vector, those two.
  std::pair<Value, Value> split_off_scalar(Value vector, Op op) const {
    const ir::Instruction* definition = function_.defined_by(vector, op);
    for (std::size_t side = 0; definition != nullptr && side < 2; ++side) {
      const Value scalar = function_.unsplat(definition->operands[side]);
      if (scalar.lanes == 1) return {scalar, definition->operands[1 - side]};
    }
    return {};
  }

  std::vector<std::string> lane_addresses() {
    if (offsets_) return scattered_addresses();
    std::vector<std::string> addresses{base_};
    while (std::ssize(addresses) < type_.lanes)
      addresses.push_back(advanced(addresses.back(), stride_));
    return addresses;
  }

  /// Recognises `splat(base) + lane_id × splat(stride)`, whose addresses need no vector.
  bool locate_strided(Value offset) {
    const ir::Instruction* sum = function_.defined_by(offset, Op::add);
    if (sum == nullptr) return false;
    const ir::Instruction* steps = function_.defined_by(sum->operands[1], Op::multiply);
    if (steps == nullptr || function_.defined_by(steps->operands[0], Op::lane_id) == nullptr) {
      return false;
    }
    const Value base = function_.unsplat(sum->operands[0]);
    const Value stride = function_.unsplat(steps->operands[1]);
    if (base.lanes > 1 || stride.lanes > 1) return false;
    base_ = advanced(base_, widened(base));
    stride_ = widened(stride);
    return true;
  }

  Operand widened(Value offset) { return convert(function_, function_[offset], DType::int64); }

  std::string advanced(const std::string& address, const Operand& bytes) {
    return function_.assign("getelementptr i8, ptr {}, {}", address, bytes);
  }

  std::string element_address(const std::string& address, int index) {
    if (index == 0) return address;
    return function_.assign("getelementptr i8, ptr {}, i64 {}", address, index * size_);
  }

  Operand read(Type type, const std::string& address) {
    return function_.compute(type, "load {}, ptr {}, align {}", type, address,
                             itemsize(type.element));
  }

  void write(const Operand& value, const std::string& address) {
    function_.line("store {}, ptr {}, align {}", value, address, itemsize(value.type.element));
  }

  // Where the hardware lacks these, LLVM would write a branch for every lane.
  bool has_masked_moves() const {
    const int vector_bytes = function_.target().vector_bytes;
    return vector_bytes == 64 || (vector_bytes == 32 && size_ >= 4);
  }
  bool has_gathers() const {
    // One scatter per field would let a lower lane's field overwrite a higher lane's.
    return function_.target().vector_bytes == 64 && size_ >= 4 && (op_ == Op::load || fields_ == 1);
  }

  // Lanes that lie close together: one wide access, from the lowest element to the highest.

  bool fits_one_span() const {
    const int pitch = std::abs(pitch_);
    // Spreading a mask over many fields takes long to compile, mostly for the sake of a tail.
    if (pitch < fields_ || (mask_ && (!has_masked_moves() || fields_ > 2))) return false;
    return pitch == fields_ || (op_ == Op::load && pitch <= max_shuffled_fields);
  }

  Type span_type() const { return {type_.element, (type_.lanes - 1) * std::abs(pitch_) + fields_}; }
  std::string span_address() {
    return element_address(base_, pitch_ < 0 ? (type_.lanes - 1) * pitch_ : 0);
  }
  /// Maps lanes to their order in memory, and back.
  int rank(int lane) const { return pitch_ < 0 ? type_.lanes - 1 - lane : lane; }

  Operand span_mask(const Operand& mask) {
    const int pitch = std::abs(pitch_);
    return function_.shuffle(mask, span_type().lanes, [&](int element) {
      return element % pitch < fields_ ? rank(element / pitch) : -1;
    });
  }

  bool is_widened_bytes() const {
    const auto is_widened = [&](Value result) { return function_.is_widened(result); };
    return size_ == 1 && pitch_ > 1 && pitch_ <= max_shuffled_fields && type_.lanes % 16 == 0 &&
           std::ranges::all_of(instruction_.results, is_widened);
  }

  Operands load_span() {
    if (!mask_ && is_widened_bytes()) {
      Operands results;
      for (int field = 0; field < fields_; ++field) {
        results.push_back(
            load_spaced_bytes(function_, type_.lanes, element_address(base_, field), pitch_));
        results.back().type = type_;
      }
      return results;
    }
    if (!mask_ && std::abs(pitch_) > fields_) return load_halves();
    const Type type = span_type();
    const std::string address = span_address();
    const Operand span = mask_ ? masked_read("load", type, "p0", "ptr", address, span_mask(*mask_))
                               : read(type, address);
    Operands results;
    for (int field = 0; field < fields_; ++field) {
      results.push_back(function_.shuffle(
          span, type_.lanes, [&](int lane) { return rank(lane) * std::abs(pitch_) + field; }));
    }
    return results;
  }

  /// A span with gaps stops short of a whole register. Two halves that overlap do not.
  Operands load_halves() {
    const Type half{type_.element, (type_.lanes + 1) / 2 * std::abs(pitch_)};
    const int high_start = span_type().lanes - half.lanes;
    const std::string address = span_address();
    const Operand low = read(half, address);
    const Operand high = read(half, element_address(address, high_start));
    Operands results;
    for (int field = 0; field < fields_; ++field) {
      const Operand indices = sequence(type_.with(DType::int32), [&](int lane) {
        const int element = rank(lane) * std::abs(pitch_) + field;
        return element < half.lanes ? element : half.lanes + element - high_start;
      });
      results.push_back(function_.compute(type_, "shufflevector {}, {}, {}", low, high, indices));
    }
    return results;
  }

  Operands store_span() {
    const Operand span = function_.shuffle(
        function_.concatenate(sources_), span_type().lanes,
        [&](int element) { return element % fields_ * type_.lanes + rank(element / fields_); });
    const std::string address = span_address();
    const int vector_bytes = function_.target().vector_bytes;
    if (mask_) {
      masked_write("store", span, "p0", "ptr", address, span_mask(*mask_));
    } else if (access_.streaming && span.type.lanes * size_ % vector_bytes == 0) {
      function_.declare("!0 = !{i32 1}");
      const auto stream = [&] {
        function_.line("store {}, ptr {}, align {}, !nontemporal !0", span, address, vector_bytes);
        return Operands{};
      };
      function_.branch(lies_below(address, vector_bytes, 1), stream, [&] {
        write(span, address);
        return Operands{};
      });
    } else {
      write(span, address);
    }
    return {};
  }

  /// Whether the address is less than `limit` bytes past a multiple of `period`.
  Operand lies_below(const std::string& address, int period, int limit) {
    const std::string number = function_.assign("ptrtoint ptr {} to i64", address);
    return function_.compute({DType::bool_}, "icmp ult i64 {}, {}",
                             function_.assign("and i64 {}, {}", number, period - 1), limit);
  }

  /// Narrow lanes have no masked load. But in the page of an active lane, the others cannot fault.
  Operands load_within_page(const Operand& mask) {
    const Operand is_safe =
        combine(function_, Op::bit_and, function_.any(mask),
                lies_below(base_, page_bytes, page_bytes - type_.lanes * size_ + 1));
    const auto whole = [&] {
      return Operands{function_.compute(type_, "select {}, {}, {}", mask, read(type_, base_),
                                        constant(type_, 0))};
    };
    return function_.branch(is_safe, whole, [&] { return lane_by_lane(); });
  }

  Operands prefetch() {
    function_.declare("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)");
    const int count = std::max(type_.lanes * std::abs(pitch_), 1);
    for (int element = 0; element < count; element += line_bytes / size_) {
      function_.line("call void @llvm.prefetch.p0(ptr {}, i32 0, i32 3, i32 1)",
                     element_address(base_, element));
    }
    return {constant(type_, 0)};
  }

  /// Each lane's fields are one block.
  Operands transpose() {
    const std::vector<std::string> addresses = lane_addresses();
    if (op_ == Op::load) return load_blocks(function_, type_, addresses);
    store_blocks(function_, sources_, addresses);
    return {};
  }

  // LLVM's masked intrinsics, which take one address or a vector of them.

  Operand masked_read(std::string_view kind, Type type, std::string_view address_suffix,
                      std::string_view address_type, const std::string& address,
                      const Operand& mask) {
    const std::string name =
        fmt::format("@llvm.masked.{}.{}.{}", kind, type.suffix(), address_suffix);
    function_.declare(
        fmt::format("declare {0} {1}({2}, i32, {3}, {0})", type, name, address_type, mask.type));
    return function_.compute(type, "call {} {}({} {}, i32 {}, {}, {})", type, name, address_type,
                             address, size_, mask, constant(type, 0));
  }

  void masked_write(std::string_view kind, const Operand& value, std::string_view address_suffix,
                    std::string_view address_type, const std::string& address,
                    const Operand& mask) {
    const std::string name =
        fmt::format("@llvm.masked.{}.{}.{}", kind, value.type.suffix(), address_suffix);
    function_.declare(
        fmt::format("declare void {}({}, {}, i32, {})", name, value.type, address_type, mask.type));
    function_.line("call void {}({}, {} {}, i32 {}, {})", name, value, address_type, address, size_,
                   mask);
  }

  Operand lane_offsets() {
    if (offsets_) return *offsets_;
    const Operand lanes = sequence(type_.with(DType::int64), std::identity());
    return function_.compute(lanes.type, "mul {}, {}", lanes,
                             function_.splat(stride_, type_.lanes).name);
  }

  Operand mask_or_all() const { return mask_.value_or(constant(type_.with(DType::bool_), 1)); }

  Operands gather() {
    const Operand offsets = lane_offsets();
    Operands results;
    for (int field = 0; field < fields_; ++field) {
      results.push_back(masked_read("gather", type_, fmt::format("v{}p0", type_.lanes),
                                    fmt::format("<{} x ptr>", type_.lanes),
                                    advanced(element_address(base_, field), offsets),
                                    mask_or_all()));
    }
    return results;
  }

  Operands scatter() {
    masked_write("scatter", sources_.front(), fmt::format("v{}p0", type_.lanes),
                 fmt::format("<{} x ptr>", type_.lanes), advanced(base_, lane_offsets()),
                 mask_or_all());
    return {};
  }

  // Scalar accesses, from the lowest lane to the highest.

  Operands one_lane(const std::string& address, const Operands& sources) {
    if (op_ == Op::atomic) return {print_atomic(function_, instruction_, address, sources)};
    Operands results;
    for (int field = 0; field < fields_; ++field) {
      const std::string place = element_address(address, field);
      if (op_ == Op::load) {
        results.push_back(read({type_.element}, place));
      } else {
        write(sources[field], place);
      }
    }
    return results;
  }

  Operands update() {
    const auto kind = static_cast<ir::Atomic>(instruction_.immediate);
    const bool is_global = function_.is_global(access_.buffer);
    const Operand& operand = sources_.front();
    if (function_.is_used(instruction_.results.front())) return lane_by_lane();

    if (instruction_.operands[0].lanes == 1 && access_.lane_stride == 0) {
      if (const auto merged = merge_lanes(function_, instruction_, operand, mask_)) {
        function_.branch(
            function_.any(mask_or_all()), [&] { return one_lane(base_, {*merged}); },
            [&] { return Operands{*merged}; });
        return {constant(type_, 0)};
      }
    }
    // A lock is dear, and many of the counts that a group adds to a total are zero.
    const bool ignores_zero = kind == ir::Atomic::add || kind == ir::Atomic::bit_or;
    if (is_global && ignores_zero && is_integer(type_.element)) {
      mask_ =
          combine(function_, Op::bit_and, mask_or_all(), convert(function_, operand, DType::bool_));
    }
    return mask_ || is_global ? lane_by_lane() : unrolled();
  }

  /// Makes them read zeros, so that a gather needs no branch.
  void divert_inactive_lanes() {
    const std::string zeros = fmt::format("@zeros{}", fields_ * size_);
    function_.declare(fmt::format("{} = private constant [{} x i8] zeroinitializer, align 8", zeros,
                                  fields_ * size_));
    const auto everywhere = [&](const std::string& address) {
      return function_.splat(function_.compute(offset_type, "ptrtoint ptr {} to i64", address),
                             type_.lanes);
    };
    const Operand own = combine(function_, Op::add, everywhere(base_), *offsets_);
    offsets_ = function_.compute(own.type, "select {}, {}, {}", *mask_, own, everywhere(zeros));
    base_.clear();
    mask_.reset();
  }

  Operands unrolled() {
    Operands results(op_ == Op::store ? 0 : fields_, {type_, "poison"});
    const std::vector<std::string> addresses = lane_addresses();
    for (int lane = 0; lane < type_.lanes; ++lane) {
      Operands sources;
      for (const Operand& source : sources_) sources.push_back(function_.extract(source, lane));
      const Operands loaded = one_lane(addresses[lane], sources);
      for (std::size_t field = 0; field < loaded.size(); ++field) {
        results[field] = function_.compute(type_, "insertelement {}, {}, i32 {}", results[field],
                                           loaded[field], lane);
      }
    }
    return results;
  }

  /// A loop over the active lanes, with the vectors on the stack: short text, however many lanes.
  Operands lane_by_lane() {
    const int result_count = op_ == Op::store ? 0 : fields_;
    int slots = 0;
    const auto spill = [&](const Operand& vector) {
      std::string slot = function_.scratch(slots++);
      write(vector, slot);
      return slot;
    };
    const std::string offset_slot = offsets_ ? spill(*offsets_) : "";
    std::vector<std::string> source_slots;
    std::vector<std::string> result_slots;
    for (const Operand& source : sources_) source_slots.push_back(spill(source));
    result_slots.reserve(result_count);
    for (int i = 0; i < result_count; ++i) result_slots.push_back(spill(constant(type_, 0)));

    for_each_active_lane([&](const Operand& lane) {
      const auto in = [&](const std::string& slot, DType type) {
        return function_.assign("getelementptr {}, ptr {}, {}", Type{type}, slot, lane);
      };
      const Operand offset = offsets_
                                 ? read(offset_type, in(offset_slot, DType::int64))
                                 : function_.compute(offset_type, "mul {}, {}", lane, stride_.name);
      Operands sources;
      for (const std::string& slot : source_slots) {
        sources.push_back(read({type_.element}, in(slot, type_.element)));
      }
      const Operands loaded = one_lane(advanced(base_, offset), sources);
      for (int i = 0; i < result_count; ++i) write(loaded[i], in(result_slots[i], type_.element));
    });

    Operands results;
    for (const std::string& slot : result_slots) results.push_back(read(type_, slot));
    return results;
  }

  void for_each_active_lane(const std::function<void(const Operand&)>& visit) {
    const auto any_left = [&](const Operands& left) {
      return convert(function_, left.front(), DType::bool_);
    };
    const auto take_lowest = [&](const Operands& left) -> Operands {
      const Operand& bits = left.front();
      visit(function_.call(bits.type, "llvm.cttz.i64", {bits, constant({DType::bool_}, 1)}));
      return {
          function_.compute(bits.type, "and {}, {}", bits, function_.assign("sub {}, 1", bits))};
    };
    function_.repeat({function_.mask_bits(mask_or_all())}, any_left, take_lowest);
  }

  Function& function_;
  const ir::Instruction& instruction_;
  Op op_;
  ir::Access access_;
  Type type_;
  int size_ = 0;
  int fields_ = 0;
  Operands sources_;
  std::optional<Operand> mask_;
  std::string base_;  ///< None if the offsets are whole addresses.
  Operand stride_;
  std::optional<Operand> offsets_;
  int pitch_ = 0;  ///< The stride in elements, if that is a constant; else 0.
};

}  // namespace

Operands print_access(Function& function, const ir::Instruction& instruction) {
  const auto transfer = [&] {
    Operands results = Transfer(function, instruction).print();
    for (Operand& result : results) {
      result = convert(function, result, instruction.results.front().type);
    }
    return results;
  };
  const auto zeros = [&] {
    Operands results;
    for (const Value result : instruction.results) results.push_back(constant(type_of(result), 0));
    return results;
  };
  const Operand predicate = function[instruction.operands[1]];
  if (predicate.type.lanes > 1 || predicate.name == "true") return transfer();
  return function.branch(predicate, transfer, zeros);
}

}  // namespace kiln::codegen::llvm
