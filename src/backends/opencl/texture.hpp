// An image of floats, with the sampler that reads it.
#pragma once

#include "backends/opencl/api.hpp"
#include "backends/opencl/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

/// The driver keeps what queued launches need, so this may be destroyed before they run.
class Texture final : public backend::Texture {
 public:
  /// Enqueues the copy into the image.
  Texture(Context& context, cl_command_queue queue, backend::Location source,
          const backend::TextureFormat& format);

  cl_mem image() const { return image_.get(); }
  cl_sampler sampler() const { return sampler_; }

 private:
  BufferHandle image_;
  cl_sampler sampler_ = nullptr;
};

}  // namespace kiln::opencl
