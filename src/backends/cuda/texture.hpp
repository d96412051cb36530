// A texture object over an array of its own.
#pragma once

#include <memory>

#include "backends/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

class Texture final : public backend::Texture {
 public:
  /// Its elements are unset.
  Texture(const std::shared_ptr<Context>& context, const backend::TextureFormat& format);
  /// Waits for queued work, which the driver does not promise to do.
  ~Texture() override;

  CUtexObject handle() const { return object_; }
  /// Queues a copy of all the elements, from memory that is neither pageable nor locked.
  void set(CUstream stream, backend::Location source);

 private:
  Context& context() const { return *array_.get_deleter().context; }

  backend::Extents extents_;
  Owned<CUarray, &Driver::destroy_array> array_;
  CUtexObject object_ = 0;
};

}  // namespace kiln::cuda
