// OpenCL's C API, with owning types and errors as exceptions.
#pragma once

// Calls newer than 1.2 are made only for devices that report SVM.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "backends/owned.hpp"

namespace kiln::opencl {

/// Whether this process was forked from the one that loaded the driver, whose threads it lacks.
bool is_forked();

/// Throws `DeviceError` in a forked process, where calling the driver would hang.
void check_not_forked();

template <class Handle, cl_int (*release)(Handle)>
void release_unless_forked(Handle handle) {
  if (!is_forked()) release(handle);
}

template <class Handle, cl_int (*release)(Handle)>
using Owned = backend::Owned<Handle, release_unless_forked<Handle, release>>;

using ContextHandle = Owned<cl_context, clReleaseContext>;
using QueueHandle = Owned<cl_command_queue, clReleaseCommandQueue>;
using ProgramHandle = Owned<cl_program, clReleaseProgram>;
using KernelHandle = Owned<cl_kernel, clReleaseKernel>;
using BufferHandle = Owned<cl_mem, clReleaseMemObject>;
using SamplerHandle = Owned<cl_sampler, clReleaseSampler>;
using EventHandle = Owned<cl_event, clReleaseEvent>;

/// "CL_OUT_OF_RESOURCES (-5)".
std::string describe(cl_int status);

/// Throws `OutOfMemory` or `DeviceError`, naming the call, unless it succeeded.
void check(cl_int status, const char* call);

/// The value that a `clGet…Info` function gives for these arguments; zero if it fails.
template <class T, class Query, class... Arguments>
T query_value(Query query, Arguments... arguments) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the value may be a handle.
  const cl_int status = query(arguments..., sizeof(T), static_cast<void*>(&value), nullptr);
  return status == CL_SUCCESS ? value : T{};
}

/// The text that a `clGet…Info` function gives for these arguments; empty if it fails.
template <class Query, class... Arguments>
std::string query_text(Query query, Arguments... arguments) {
  std::size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(arguments..., size, text.data(), nullptr) != CL_SUCCESS) return {};
  text.resize(std::min(text.find('\0'), size));
  text.resize(text.find_last_not_of(" \n") + 1);
  return text;
}

}  // namespace kiln::opencl
