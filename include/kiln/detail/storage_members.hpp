// The members of an array that reach its storage, and whose types depend on its class.
#pragma once

#include "kiln/detail/array_base.hpp"

namespace kiln::detail {

template <class Self>
class StorageMembers : public ArrayBase {
 protected:
  using ArrayBase::ArrayBase;
};

}  // namespace kiln::detail
