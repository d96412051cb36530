// Checks a launch's arguments, parts those that overlap, and describes them to the trace.
#include "trace/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/foreign.hpp"
#include "trace/geometry.hpp"
#include "trace/value.hpp"

namespace kiln::trace {
namespace {

constexpr std::size_t usual_words = 32;

}  // namespace

Arguments::Arguments(std::string_view operation, std::span<const Argument> arguments,
                     bool rounds_up)
    : operation_(operation), arguments_(arguments), rounds_up_(rounds_up) {
  collect_arrays();
  separate_overlaps();
  key_.reserve(usual_words);
  inputs_.reserve(usual_words);
  std::size_t array = 0;
  for (const Argument& argument : arguments) {
    key_.push_back(static_cast<std::int64_t>(argument.index()));
    if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) {
      describe(*scalar);
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      describe(*local);
    } else if (const auto* fixed = std::get_if<FixedArgument>(&argument)) {
      describe(*fixed);
    } else {
      describe(array++);
    }
  }
}

void Arguments::collect_arrays() {
  arrays_.reserve(arguments_.size());
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const auto* argument = std::get_if<ArrayArgument>(&arguments_[position]);
    if (argument == nullptr) continue;
    const graph::Handle& array = *argument->array;
    if (!array) {
      fail<ValueError>("{}: argument {} is a default-constructed or moved-from array", operation_,
                       position);
    }
    runtime::Device& device = graph::device_of(array);
    if (device_ != nullptr && device_ != &device) {
      fail<DeviceError>("{}: arguments are on {} and {}; move one with .to(device)", operation_,
                        device_->id(), device.id());
    }
    if (argument->written && graph::is_read_only(array)) {
      fail<ValueError>(
          "{}: argument {} is an output, but is read-only or a broadcast view; pass a copy()",
          operation_, position);
    }
    if (!argument->written) graph::check_readable(operation_, array);
    device_ = &device;
    arrays_.push_back({&array, {}, graph::layout_of(array), argument->written, arrays_.size()});
  }
  if (device_ == nullptr) device_ = &runtime::default_device();
}

bool Arguments::overlaps_output(const graph::Handle& array) const {
  return std::ranges::any_of(arrays_, [&](const Array& other) {
    return other.written && graph::may_alias(array, *other.given);
  });
}

void Arguments::check_apart(const graph::Handle& output) const {
  for (const Array& other : arrays_) {
    if (other.written && other.given->node() != output.node() &&
        graph::may_alias(output, *other.given)) {
      fail<ValueError>("{}: two outputs wrap the same memory; wrap it once, and pass views of that",
                       operation_);
    }
  }
}

void Arguments::separate_overlaps() {
  for (Array& array : arrays_) {
    if (element_count(array.layout.shape) == 0) {
      array.substitute = graph::allocate(array.layout.type, {1}, *device_);
    } else if (array.written) {
      check_apart(*array.given);
      // Compilers take two buffers to be apart, so outputs in one storage go through one buffer.
      const auto shares = [&](const Array& other) {
        return other.written && other.handle().node() == array.given->node();
      };
      array.owner = std::ranges::find_if(arrays_, shares)->owner;
    } else if (overlaps_output(*array.given)) {
      array.substitute = graph::copy(*array.given, array.layout.type);
      array.layout = graph::layout_of(array.substitute);
    }
  }
}

void Arguments::check_table(const graph::Handle& table) const {
  if (&graph::device_of(table) != device_) {
    fail<DeviceError>("{}: a captured array is on {}, and the arguments on {}; move it with .to()",
                      operation_, graph::device_of(table).id(), device_->id());
  }
  if (overlaps_output(table)) {
    fail<ValueError>("{}: an output overlaps an array that the kernel captures; capture a copy()",
                     operation_);
  }
}

// What `describe` adds to the inputs, `declare` adds to the tape in the same order.

void Arguments::describe(std::size_t array) {
  const Array& facts = arrays_[array];
  const Layout& layout = facts.layout;
  const LayoutClass known = classify(layout, graph::start_alignment(facts.handle()));
  key_.insert(key_.end(), {static_cast<std::int64_t>(layout.type), std::ssize(layout.shape),
                           static_cast<std::int64_t>(facts.owner), facts.written, known.is_dense,
                           known.has_unit_stride, known.is_aligned});
  for_each_input(layout, [&](std::int64_t number) { inputs_.push_back(number); });
  inputs_.push_back(layout.offset - arrays_[facts.owner].layout.offset);
}

void Arguments::describe(const ScalarArgument& scalar) {
  key_.push_back(static_cast<std::int64_t>(scalar.type));
  for (const Leaf leaf : leaves_of(scalar.type)) {
    const int size = itemsize(real_type(leaf.type));
    for (int offset = leaf.offset; offset < leaf.offset + itemsize(leaf.type); offset += size)
      std::memcpy(&inputs_.emplace_back(), static_cast<const char*>(scalar.bytes) + offset, size);
  }
}

std::int64_t Arguments::capacity_of(const LocalArgument& local) const {
  const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(local.size, 1));
  const bool has_room = rounds_up_ && size <= UINT32_MAX;
  return static_cast<std::int64_t>(has_room ? std::bit_ceil(size) : size) * itemsize(local.type);
}

void Arguments::describe(const LocalArgument& local) {
  check_shape(operation_, {local.size}, local.type);
  key_.insert(key_.end(), {static_cast<std::int64_t>(local.type), capacity_of(local), rounds_up_});
  is_rounded_ = rounds_up_;
  for_each_input(row_major_layout(local.type, {local.size}),
                 [&](std::int64_t number) { inputs_.push_back(number); });
}

void Arguments::describe(const FixedArgument& fixed) {
  key_.push_back(std::ssize(fixed.bytes));
  for (std::size_t offset = 0; offset < fixed.bytes.size(); offset += sizeof(std::int64_t))
    fixed.bytes.copy(reinterpret_cast<char*>(&key_.emplace_back()), sizeof(std::int64_t), offset);
}

std::vector<Traced> Arguments::declare() const {
  Tape& tape = Tape::current();
  std::vector<Traced> parameters(arguments_.size());
  std::vector<std::uint32_t> buffers;
  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const auto add_view = [&](DType type, Geometry geometry) {
      geometry.is_checked = tape.grid.is_checked;
      parameters[position] =
          tape.add_view(type, std::move(geometry), {argument_kind, static_cast<int>(position)});
    };
    const Argument& argument = arguments_[position];
    if (const auto* scalar = std::get_if<ScalarArgument>(&argument)) {
      parameters[position] = input(scalar->type, scalar->bytes).traced();
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      const std::uint32_t buffer = tape.add_buffer({ir::Space::local, true, capacity_of(*local)});
      add_view(local->type,
               declare_geometry(row_major_layout(local->type, {local->size}), {}, buffer));
    } else if (std::holds_alternative<ArrayArgument>(argument)) {
      const Array& array = arrays_[buffers.size()];
      const bool is_owner = has_own_buffer(buffers.size());
      buffers.push_back(is_owner ? tape.add_buffer({.written = array.written})
                                 : buffers[array.owner]);
      const LayoutClass known = classify(array.layout, graph::start_alignment(array.handle()));
      Geometry geometry = declare_geometry(array.layout, known, buffers.back());
      const Value origin = input(Constant{DType::int64});
      if (!is_owner) geometry.origin = origin.traced();
      add_view(array.layout.type, std::move(geometry));
    }
  }
  return parameters;
}

std::vector<graph::Use> Arguments::uses() const {
  std::vector<graph::Use> uses;
  uses.reserve(arrays_.size());
  for (const Array& array : arrays_) uses.push_back({&array.handle(), array.written});
  return uses;
}

Shape Arguments::shape_of(std::size_t argument) const {
  if (const auto* local = std::get_if<LocalArgument>(&arguments_[argument])) return {local->size};
  return graph::shape_of(*std::get<ArrayArgument>(arguments_[argument]).array);
}

}  // namespace kiln::trace
