// Owning types for MPI's handles, and its errors as exceptions.
#pragma once

#include <mpi.h>

#include <array>
#include <string>
#include <string_view>

#include "format.hpp"
#include "kiln/dist/communicator.hpp"

namespace kiln::dist {

inline std::string error_text(int status) {
  std::array<char, MPI_MAX_ERROR_STRING> letters{};
  int length = 0;
  if (MPI_Error_string(status, letters.data(), &length) != MPI_SUCCESS)
    return fmt::format("error {}", status);
  return letters.data();
}

inline void check_mpi(int status, std::string_view function) {
  if (status != MPI_SUCCESS) fail<CommunicationError>("{}: {}", function, error_text(status));
}

/// Takes the handle that `create` writes. It must end before MPI does.
template <class Handle, int (*Free)(Handle*)>
class Owned {
 public:
  template <class Create>
  Owned(std::string_view function, const Create& create) {
    check_mpi(create(&handle_), function);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { Free(&handle_); }

  Handle get() const { return handle_; }

 private:
  Handle handle_{};
};

using OwnedCommunicator = Owned<MPI_Comm, MPI_Comm_free>;
using OwnedType = Owned<MPI_Datatype, MPI_Type_free>;
using OwnedOperator = Owned<MPI_Op, MPI_Op_free>;

/// A commutative reduction of items that MPI sees only as bytes.
class Reducer {
 public:
  Reducer(int item_bytes, MPI_User_function* function)
      : type_("MPI_Type_contiguous",
              [&](MPI_Datatype* type) {
                const int status = MPI_Type_contiguous(item_bytes, MPI_BYTE, type);
                return status == MPI_SUCCESS ? MPI_Type_commit(type) : status;
              }),
        operation_("MPI_Op_create",
                   [&](MPI_Op* made) { return MPI_Op_create(function, 1, made); }) {}

  MPI_Datatype type() const { return type_.get(); }
  MPI_Op operation() const { return operation_.get(); }

 private:
  OwnedType type_;
  OwnedOperator operation_;
};

}  // namespace kiln::dist
