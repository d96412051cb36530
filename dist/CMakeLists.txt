# kiln::dist, which splits arrays over MPI ranks. Of kiln it uses only the public API.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(NOTICE "kiln: kiln::dist is off, as MPI was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kiln_dist SHARED ${sources})
add_library(kiln::dist ALIAS kiln_dist)
target_link_libraries(kiln_dist PUBLIC kiln::kiln MPI::MPI_CXX
                                PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
# MPI and exit() hold its callbacks, so it must never be unloaded.
target_link_options(kiln_dist PRIVATE LINKER:-z,nodelete)
target_precompile_headers(kiln_dist PRIVATE <fmt/core.h> <algorithm> <filesystem> <functional>
                          <list> <mutex> <sstream> <kiln/dist/array.hpp> <kiln/lease.hpp>)
set_target_properties(kiln_dist PROPERTIES EXPORT_NAME dist INSTALL_RPATH $ORIGIN
  VERSION ${PROJECT_VERSION} SOVERSION ${kiln_soversion})
