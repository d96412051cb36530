// DLPack's Python protocol: capsules, and the arguments of `__dlpack__` and `from_dlpack`.
#include <nanobind/stl/pair.h>

#include "binding.hpp"
#include "callbacks.hpp"
#include "foreign.hpp"
#include "ownership.hpp"

namespace kiln::python {
namespace {

using Pair = std::pair<std::int32_t, std::int32_t>;

constexpr Pair version{1, 0};
constexpr Pair host{1, 0};
constexpr std::int64_t no_synchronization = -1;

template <class Tensor>
constexpr const char* fresh_name = "dltensor_versioned";
template <>
constexpr const char* fresh_name<DLManagedTensor> = "dltensor";
template <class Tensor>
constexpr const char* used_name = "used_dltensor_versioned";
template <>
constexpr const char* used_name<DLManagedTensor> = "used_dltensor";

[[noreturn]] void refuse(const std::string& reason) { throw nb::buffer_error(reason.c_str()); }

/// The same with the GIL, in the form in which a producer's refusal arrives.
[[noreturn]] void raise_refusal(const std::string& reason) {
  PyErr_SetString(PyExc_BufferError, reason.c_str());
  throw nb::python_error();
}

/// Null unless the object is a capsule with such a tensor, which no consumer has taken.
template <class Tensor>
Tensor* tensor_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, fresh_name<Tensor>) == 0) return nullptr;
  return static_cast<Tensor*>(PyCapsule_GetPointer(capsule, fresh_name<Tensor>));
}

// Export.

template <class Tensor>
nb::object to_capsule(Tensor* tensor) {
  PyObject* const capsule = PyCapsule_New(
      tensor, fresh_name<Tensor>, [](PyObject* self) { delete_dlpack(tensor_in<Tensor>(self)); });
  if (capsule != nullptr) return nb::steal(capsule);
  delete_dlpack(tensor);
  throw nb::python_error();
}

/// The stream that holds the tensor's lease; none if the host is to wait.
std::optional<Stream> lease_stream(const AnyArray& array, std::optional<std::int64_t> number) {
  const Device device = array.device();
  if (number == no_synchronization) return Stream::current(device);
  if (!is_cuda(device)) {
    if (!number) return std::nullopt;
    throw nb::value_error(("__dlpack__: stream must be None on " + device.id()).c_str());
  }
  if (!number && array.memory() != Memory::device) return std::nullopt;  // The host may read it.
  if (number && *number <= 0)
    throw nb::value_error("__dlpack__: stream must be None, -1, 1, 2 or a stream's handle");
  // The consumer may destroy its stream before the tensor, so only the legacy one can hold a lease.
  // CUDA orders that with every stream that is not marked non-blocking.
  if (number && *number != legacy_stream) array.lock(numbered_stream(device, *number)).release();
  return numbered_stream(device, legacy_stream);
}

/// Where `dl_device` is, unless the array is there.
std::optional<Placement> destination(const AnyArray& array, std::optional<Pair> wanted) {
  if (!wanted) return std::nullopt;
  const DlpackDevice place{wanted->first, wanted->second};
  if (place == dlpack_device(array.placement())) return std::nullopt;
  try {
    Placement placement = dlpack_placement(place);
    placement.access = Access::read_write;
    return placement;
  } catch (const DeviceError& error) {
    refuse(error.what());
  }
}

template <class Tensor>
Tensor* export_array(Tensor* (*make)(AnyArray, const std::optional<Stream>&), const AnyArray& self,
                     std::optional<std::int64_t> stream, std::optional<Pair> dl_device,
                     std::optional<bool> copy) {
  const auto export_copy = [&](AnyArray own) {
    const std::optional<Stream> on = lease_stream(own, stream);
    return make(std::move(own), on);
  };
  try {
    if (const std::optional<Placement> place = destination(self, dl_device)) {
      if (copy == false) refuse("__dlpack__: another device needs a copy, and copy is False");
      return export_copy(self.to(*place));
    }
    try {
      if (copy != true) return make(self, lease_stream(self, stream));
    } catch (const ValueError& error) {
      if (copy == false) refuse(error.what());
    }
    return export_copy(self.copy());
  } catch (const TypeError& error) {
    refuse(error.what());
  }
}

nb::object dlpack(const AnyArray& self, std::optional<std::int64_t> stream,
                  std::optional<Pair> max_version, std::optional<Pair> dl_device,
                  std::optional<bool> copy) {
  const auto capsule_by = [&](auto make) {
    return to_capsule(
        without_gil([&] { return export_array(make, self, stream, dl_device, copy); }));
  };
  const bool is_versioned = max_version && max_version->first >= version.first;
  return is_versioned ? capsule_by(to_dlpack) : capsule_by(to_legacy_dlpack);
}

// Import.

template <class Tensor>
std::optional<AnyArray> take(nb::handle capsule, const std::optional<Stream>& stream) {
  Tensor* const tensor = tensor_in<Tensor>(capsule.ptr());
  if (tensor == nullptr) return std::nullopt;
  // Another thread must not take it too while the GIL is released.
  PyCapsule_SetName(capsule.ptr(), used_name<Tensor>);
  const auto deleter = [tensor] { run_with_gil([tensor] { delete_dlpack(tensor); }); };
  try {
    return without_gil([&] { return from_dlpack(tensor, {stream, deleter}); });
  } catch (const Error& error) {
    PyCapsule_SetName(capsule.ptr(), fresh_name<Tensor>);
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) throw;
    raise_refusal(error.what());
  }
}

AnyArray from_capsule(nb::handle capsule, const std::optional<Stream>& stream = std::nullopt) {
  if (auto array = take<DLManagedTensorVersioned>(capsule, stream)) return std::move(*array);
  if (auto array = take<DLManagedTensor>(capsule, stream)) return std::move(*array);
  throw ValueError("from_dlpack: that is not a DLPack capsule, or it has been consumed already");
}

/// An object with `__dlpack__`, and the stream on which kiln will use its memory.
class Producer {
 public:
  explicit Producer(nb::handle object) : method_(object.attr("__dlpack__")) {
    // PyTorch exports a lazily negated tensor, such as `z.conj().imag`, without its sign.
    if (nb::hasattr(object.type(), "is_neg") && nb::bool_(call_python(object.attr("is_neg"))))
      raise_refusal("from_dlpack: the tensor's negation is pending; call its resolve_neg()");
    std::pair<std::int32_t, std::int32_t> where;
    if (!nb::try_cast(call_python(object.attr("__dlpack_device__")), where))
      throw TypeError("from_dlpack: __dlpack_device__ must give a device's type and its number");
    const DlpackDevice place{where.first, where.second};
    const WithoutGil released;
    try {
      const Placement placement = dlpack_placement(place);
      if (is_cuda(*placement.device) && placement.memory != Memory::host)
        stream_ = Stream::current(*placement.device);
    } catch (const DeviceError& error) {
      unreachable_ = error.what();
    }
  }

  AnyArray borrow(bool may_copy) const {
    if (!unreachable_.empty() && !may_copy) raise_refusal(unreachable_);
    try {
      return request(may_copy ? nb::none() : nb::object(nb::bool_(false)));
    } catch (nb::python_error& error) {
      if (!may_copy || !error.matches(PyExc_BufferError)) throw;
      return request_copy(error);
    }
  }

  bool is_reachable() const { return unreachable_.empty(); }

 private:
  AnyArray request(const nb::object& copy) const {
    nb::dict legacy;
    if (stream_) legacy["stream"] = std::max(stream_->native<std::uintptr_t>(), legacy_stream);
    nb::dict keywords;
    keywords.update(legacy);
    keywords["max_version"] = version;
    if (!copy.is_none()) keywords["copy"] = copy;
    if (!is_reachable()) keywords["dl_device"] = host;
    nb::object capsule;
    try {
      capsule = call_python(method_, {}, keywords);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_TypeError)) throw;
      capsule = call_python(method_, {}, legacy);  // Those arguments came with DLPack 1.0.
    }
    return from_capsule(capsule, stream_);
  }

  /// If that fails too, the first refusal is the one that says why.
  AnyArray request_copy(const nb::python_error& refusal) const {
    try {
      return request(nb::bool_(true));
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
      throw nb::python_error(refusal);
    }
  }

  nb::object method_;
  std::optional<Stream> stream_;
  std::string unreachable_;  ///< Why kiln lacks the object's device, if it does.
};

nb::object import_array(nb::handle x, bool has_device, std::optional<bool> copy) {
  if (array_in(x) != nullptr) return nb::borrow(x);
  if (PyCapsule_CheckExact(x.ptr())) return to_python(from_capsule(x));
  const Producer producer(x);
  // Memory leaves a device that kiln lacks only if the caller says where it should go.
  return to_python(producer.borrow(copy != false && (has_device || producer.is_reachable())));
}

ArrayResult from_object(nb::handle x, const DeviceArgument& where, std::optional<bool> copy) {
  const std::optional<Device> wanted = without_gil([&] { return where.get(); });
  nb::object borrowed = import_array(x, wanted.has_value(), copy);
  const AnyArray& array = *array_in(borrowed);
  const Device device = wanted.value_or(array.device());
  if (device == array.device() && copy != true) return borrowed;
  if (copy == false) refuse("from_dlpack: another device needs a copy, and copy is False");
  return to_python(without_gil([&] { return copy_of(array, array.dtype(), device); }));
}

}  // namespace

AnyArray borrow_dlpack(nb::handle object, bool may_copy) {
  return Producer(object).borrow(may_copy);
}

void bind_dlpack(nb::module_& module, ArrayClass& array) {
  array.def("__dlpack__", dlpack, nb::kw_only(), "stream"_a = nb::none(),
            "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
            "A DLPack capsule over the elements, for another library's `from_dlpack`.");
  array.def(
      "__dlpack_device__",
      [](const AnyArray& self) {
        const DlpackDevice place = dlpack_device(self.placement());
        return Pair{place.type, place.id};
      },
      unlocked, "DLPack's numbers for the kind of device, and for the device.");
  module.def("from_dlpack", from_object, "x"_a, nb::kw_only(), "device"_a = nb::none(),
             "copy"_a = nb::none(),
             "An array over another library's memory, where that is.\n\n"
             "It copies only if `copy` is True, or if it must and `copy` is not False. Expressions "
             "are lazy, so call `synchronize(array)` before that library writes the memory again.");
}

}  // namespace kiln::python
