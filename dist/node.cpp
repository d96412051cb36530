// Finds a rank's place on its node, and takes its GPU and its part of the processors.
#include "node.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

#include "kiln/device.hpp"

namespace kiln::dist {
namespace {

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// A communicator may hold only some of the node's ranks, and the launcher knows them all.
std::optional<int> launcher_says(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const std::string_view value = setting(name);
    int number = -1;
    std::from_chars(value.begin(), value.end(), number);
    if (number >= 0) return number;
  }
  return std::nullopt;
}

void take_processors(const cpu_set_t& own, const std::vector<cpu_set_t>& masks) {
  if (!setting("KILN_THREADS").empty()) return;
  auto sharers = std::ranges::count_if(masks, [&](const cpu_set_t& mask) {
    cpu_set_t common;
    CPU_AND(&common, &own, &mask);
    return CPU_COUNT(&common) > 0;
  });
  if (CPU_COUNT(&own) >= sysconf(_SC_NPROCESSORS_ONLN)) {
    const auto all = launcher_says({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"});
    sharers = std::max<std::int64_t>(sharers, all.value_or(0));
  }
  if (sharers <= 1) return;
  // The CPU's backend, OpenBLAS and FFTW each read it when they start.
  const std::int64_t threads = std::max<std::int64_t>(CPU_COUNT(&own) / sharers, 1);
  setenv("KILN_THREADS", std::to_string(threads).c_str(), 1);
}

void take_device(int place) {
  if (place == 0 || !setting("KILN_DEVICE").empty()) return;
  const auto backend_of = [](Device device) {
    return device.id().substr(0, device.id().find(':'));
  };
  // The GPUs come first. One card may be listed by two backends, so only the best one's count.
  std::vector<Device> gpus;
  for (const Device device : devices()) {
    if (device.id() == "cpu") break;
    if (gpus.empty() || backend_of(device) == backend_of(gpus.front())) gpus.push_back(device);
  }
  if (!gpus.empty()) prefer_device(gpus[place % gpus.size()]);
}

}  // namespace

void share_node(Channel& channel) {
  const OwnedCommunicator node("MPI_Comm_split_type", [&](MPI_Comm* made) {
    return MPI_Comm_split_type(channel.native(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, made);
  });
  int place = 0;
  int count = 1;
  channel.check(MPI_Comm_rank(node.get(), &place), "MPI_Comm_rank");
  channel.check(MPI_Comm_size(node.get(), &count), "MPI_Comm_size");

  cpu_set_t own;
  if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_ZERO(&own);
  std::vector<cpu_set_t> masks(count);
  channel.check(
      MPI_Allgather(&own, sizeof own, MPI_BYTE, masks.data(), sizeof own, MPI_BYTE, node.get()),
      "MPI_Allgather");

  [[maybe_unused]] static const bool is_shared = [&] {
    take_processors(own, masks);
    take_device(launcher_says({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
                    .value_or(place));
    return true;
  }();
}

}  // namespace kiln::dist
