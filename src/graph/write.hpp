// Makes way for a write.
#pragma once

#include "graph/node.hpp"

namespace kiln::graph {

/// True if no array still depends on the storage, apart from one handle to `consumed`. Otherwise it
/// deals with some that do, giving up the lock meanwhile.
bool try_clear_readers(Lock& lock, Node& storage, const Node* consumed = nullptr);

}  // namespace kiln::graph
