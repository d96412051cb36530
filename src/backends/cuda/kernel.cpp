// Loads and unloads modules of one kernel each.
#include "backends/cuda/kernel.hpp"

#include <tuple>

namespace kiln::cuda {

Kernel::Kernel(const std::shared_ptr<Context>& context, const std::string& image, int group_size)
    : module_(nullptr, {context}), group_size_(static_cast<unsigned>(group_size)) {
  const Context::Scope scope(*context);
  CUmodule loaded = nullptr;
  context->call(context->driver().load_module, &loaded, image.c_str());
  module_.reset(loaded);
  context->call(context->driver().find_function, &function_, loaded, codegen::entry_point);
}

Kernel::~Kernel() {
  // Code that may still run is better leaked.
  if (!module_.get_deleter().context->drain()) std::ignore = module_.release();
}

}  // namespace kiln::cuda
