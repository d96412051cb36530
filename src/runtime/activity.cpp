// Spells activities in the Trace Event format, and opens the trace on first use.
#include "runtime/activity.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/gate.hpp"
#include "runtime/trace_file.hpp"

namespace kiln::runtime {

constinit std::atomic<bool> may_be_tracing = true;

namespace {

constinit gate::Mutex mutex;
/// Never destroyed: static arrays may be evaluated while the process ends.
constinit TraceFile* file = nullptr;

/// In nanoseconds, on a clock that all of a machine's processes share.
std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

/// Bytes that are not ASCII need not be UTF-8, so they are escaped too.
std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || code > '~' || letter == '"' || letter == '\\') {
      result += fmt::format("\\u{:04x}", code);
    } else {
      result += letter;
    }
  }
  return result + '"';
}

/// Runs `work` on the trace, if there is one. A failure ends the tracing, and never the program.
template <class Work>
void with_file(const Work& work) noexcept {
  const int error_number = errno;
  const std::scoped_lock lock(mutex);
  if (!may_be_tracing) return;
  try {
    if (file == nullptr) {
      const char* path = std::getenv("KILN_TRACE");
      if (path == nullptr || *path == '\0') {
        may_be_tracing = false;
        return;
      }
      file = new TraceFile(path);
    }
    work(*file);
  } catch (const std::exception& error) {
    may_be_tracing = false;
    std::fprintf(stderr, "kiln: KILN_TRACE: %s; tracing is off\n", error.what());
  }
  errno = error_number;
}

void append(TraceFile& trace, std::string_view fields, std::string_view arguments) {
  static constinit pid_t named_process = 0;
  const pid_t process = getpid();
  if (std::exchange(named_process, process) != process) {
    trace.append(fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})",
                             process, json_string(program_invocation_short_name)));
  }
  trace.append(fmt::format(R"({{{},"pid":{},"tid":{},"args":{{{}}}}})", fields, process, gettid(),
                           arguments));
}

std::string arguments_of(const Activity& activity, bool has_failed) {
  std::string text;
  const auto add = [&](std::string_view name, const auto& value) {
    text += fmt::format(R"({}"{}":{})", text.empty() ? "" : ",", name, value);
  };
  if (!activity.device.empty()) add("device", json_string(activity.device));
  if (activity.stream != 0) add("stream", activity.stream);
  if (activity.bytes >= 0) add("bytes", activity.bytes);
  if (activity.groups >= 0) add("groups", activity.groups);
  if (has_failed) add("failed", true);
  return text;
}

}  // namespace

void ActivitySpan::begin(const Activity& activity) noexcept {
  with_file([&](TraceFile& /*trace*/) {
    std::construct_at(&activity_, activity);
    exceptions_ = std::uncaught_exceptions();
    start_ = now();
  });
}

void ActivitySpan::end() const noexcept {
  const std::int64_t duration = now() - start_;
  with_file([&](TraceFile& trace) {
    append(trace,
           fmt::format(R"("ph":"X","cat":{},"name":{},"ts":{},"dur":{})",
                       json_string(activity_.category), json_string(activity_.name),
                       microseconds(start_), microseconds(duration)),
           arguments_of(activity_, std::uncaught_exceptions() > exceptions_));
  });
}

void write_memory_use(std::string_view device, std::int64_t used, std::int64_t cached) noexcept {
  with_file([&](TraceFile& trace) {
    append(trace,
           fmt::format(R"("ph":"C","cat":"memory","name":{},"ts":{})",
                       json_string(fmt::format("{} bytes", device)), microseconds(now())),
           fmt::format(R"("used":{},"cached":{})", used, cached));
  });
}

}  // namespace kiln::runtime
