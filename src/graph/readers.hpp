// Makes way for a write, by computing what still reads the storage or its aliases.
#pragma once

#include "graph/node.hpp"

namespace kiln::graph {

/// True if no array still depends on the storage, apart from one handle to `consumed`. Otherwise it
/// deals with some that do, giving up the lock meanwhile.
bool try_clear_own_readers(Lock& lock, Node& storage, const Node* consumed = nullptr);

/// The same, and then `try_finish_readers` for the others that share an address with it.
bool try_clear_readers(Lock& lock, Node& storage, const Node* consumed = nullptr);

/// True if nothing reads the storage and no evaluation uses it. Otherwise it computes some readers,
/// or waits, giving up the lock meanwhile.
bool try_finish_readers(Lock& lock, Node& storage);

/// Computes the aliases' readers, and waits for every use of them and of the storage. Gives up the
/// lock.
void synchronize_aliases(Lock& lock, const Node& storage);

/// Streams order the aliases on one device. If another device has any, this computes their readers
/// and waits for both devices, giving up the lock. It goes before and after each write.
void await_other_devices(Lock& lock, const Node& storage);

}  // namespace kiln::graph
