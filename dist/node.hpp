// Shares a node's GPUs and processors among the ranks that run on it.
#pragma once

#include "channel.hpp"

namespace kiln::dist {

/// Collective. Only the process's first call changes anything.
void share_node(Channel& channel);

}  // namespace kiln::dist
