// MPI's functions, as the test program defines them over their PMPI names.
#include "interposer.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <kiln/stats.hpp>
#include <list>

namespace kiln::test {
namespace {

/// A message on the host, on its way from or to a device.
struct Bounce {
  std::vector<std::byte> bytes;
  void* destination = nullptr;
};

std::list<Bounce> bounces;

/// On the legacy stream, which does not wait for kiln's.
int copy_with_cuda(const char* name, void* destination, const void* source, std::size_t bytes) {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto copy =
      reinterpret_cast<int (*)(void*, const void*, std::size_t, void*)>(dlsym(driver, name));
  const auto wait = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuStreamSynchronize"));
  if (copy(destination, source, bytes, nullptr) != 0 || wait(nullptr) != 0) return MPI_ERR_BUFFER;
  ++traffic().device_copies;
  return MPI_SUCCESS;
}

int deliver_bounces(int status) {
  for (const Bounce& bounce : bounces) {
    if (bounce.destination == nullptr || status != MPI_SUCCESS) continue;
    status = copy_with_cuda("cuMemcpyHtoDAsync_v2", bounce.destination, bounce.bytes.data(),
                            bounce.bytes.size());
  }
  bounces.clear();
  return status;
}

}  // namespace

Traffic& traffic() {
  static Traffic state;
  return state;
}

}  // namespace kiln::test

using kiln::test::Bounce;
using kiln::test::bounces;
using kiln::test::traffic;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int MPIX_Query_cuda_support() { return traffic().is_cuda_aware ? 1 : 0; }

int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  ++traffic().messages;
  traffic().bytes += count;
  traffic().longest = std::max<std::int64_t>(traffic().longest, count);
  traffic().launches_at_send = kiln::stats().launches;
  if (traffic().is_cuda_aware) {
    void* const host = bounces.emplace_back(Bounce{std::vector<std::byte>(count)}).bytes.data();
    const int status = kiln::test::copy_with_cuda("cuMemcpyDtoHAsync_v2", host, data, count);
    if (status != MPI_SUCCESS) return status;
    data = host;
  }
  return PMPI_Isend(data, count, type, rank, tag, ranks, request);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm ranks,
              MPI_Request* request) {
  if (traffic().is_cuda_aware)
    data = bounces.emplace_back(Bounce{std::vector<std::byte>(count), data}).bytes.data();
  return PMPI_Irecv(data, count, type, rank, tag, ranks, request);
}

int MPI_Testall(int count, MPI_Request* requests, int* are_complete, MPI_Status* statuses) {
  traffic().launches_at_tests.push_back(kiln::stats().launches);
  // As on a slow network, nothing arrives before it is waited for.
  *are_complete = 0;
  static_cast<void>(statuses);
  int ignored = 0;
  return count == 0 ? MPI_SUCCESS
                    : PMPI_Request_get_status(requests[0], &ignored, MPI_STATUS_IGNORE);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  traffic().launches_at_wait = kiln::stats().launches;
  return kiln::test::deliver_bounces(PMPI_Waitall(count, requests, statuses));
}

int MPI_Iallreduce(const void* own, void* outcome, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm ranks, MPI_Request* request) {
  ++traffic().votes;
  return PMPI_Iallreduce(own, outcome, count, type, operation, ranks, request);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm ranks) {
  // A real error, which the communicator's handler gets to see.
  return PMPI_Bcast(data, traffic().fails_to_broadcast ? -1 : count, type, root, ranks);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
