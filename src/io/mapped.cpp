// Maps .npy files into memory, as arrays.
#include "kiln/mapped.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "core/format.hpp"
#include "core/record.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/npy_elements.hpp"
#include "kiln/wrap.hpp"

namespace kiln {
namespace {

/// The first bytes of a file. It outlasts the file's descriptor, and its name.
class Mapping {
 public:
  Mapping(const io::InputFile& file, std::size_t size, bool writable)
      : size_(size),
        start_(mmap(nullptr, size, writable ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED,
                    file.descriptor(), 0)) {
    if (start_ == MAP_FAILED) file.refuse(std::generic_category().message(errno));
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(start_, size_); }

  const std::byte* start() const { return static_cast<const std::byte*>(start_); }

 private:
  std::size_t size_;
  void* start_;
};

void check_usable(const io::InputFile& file, const io::NpyHeader& header, DType type) {
  if (!same_layout(header.element.type, type)) {
    fail<TypeError>("{}: the fields in {} lie elsewhere than those of {}; load converts them",
                    file.operation(), file.name(), type);
  }
  if (!io::is_little_endian(header.element)) file.refuse("it is big-endian; load converts it");
  if (file.position() % alignment_of(type) != 0) {
    file.refuse(fmt::format("its data starts at byte {}, which is misaligned for {}; use load",
                            file.position(), type));
  }
}

}  // namespace

detail::Handle detail::untyped::load_mapped(const std::filesystem::path& path,
                                            std::optional<DType> type, const Placement& placement) {
  if (placement.memory == Memory::device)
    fail<ValueError>("load_mapped: a file's pages cannot be device memory; use load");
  const bool writable = placement.access.value_or(Access::read_only) != Access::read_only;
  io::InputFile file("load_mapped", path, writable);
  const io::NpyHeader header = io::read_npy_header(file);
  const Layout layout = header.layout(io::loaded_type(file, header, type));
  check_usable(file, header, layout.type);

  auto mapping = std::make_shared<Mapping>(file, file.position() + header.data_bytes(), writable);
  const HostLayout elements{mapping->start() + file.position(), layout.type, layout.shape,
                            layout.strides};
  const auto unmap = [mapping = std::move(mapping)]() mutable { mapping.reset(); };
  return wrap_host(elements, {unmap, placement, !writable});
}

}  // namespace kiln
