# The library: its objects, which tests link to reach the internals, and the shared kiln::kiln.

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_path(KILN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# libzip's own CMake package fails unless its command-line tools are installed too.
find_path(KILN_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(KILN_ZIP_LIBRARY zip REQUIRED)

file(GLOB_RECURSE kiln_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp)
list(FILTER kiln_sources EXCLUDE REGEX "^src/(backends|libraries)/")

add_library(kiln_objects OBJECT ${kiln_sources})
target_include_directories(kiln_objects PUBLIC include src)
target_include_directories(kiln_objects SYSTEM PRIVATE ${KILN_XXHASH_INCLUDE_DIR}
                                                       ${KILN_ZIP_INCLUDE_DIR})
target_link_libraries(kiln_objects PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
                                          ${KILN_ZIP_LIBRARY})
target_precompile_headers(kiln_objects PRIVATE <fmt/format.h> <algorithm> <complex> <functional>
                          <map> <memory> <mutex> <optional> <ranges> <span> <unordered_map>)
# Each folder of src/backends is a backend, even where it cannot be built. GPUs are preferred in the
# order of their backends' names.
file(GLOB other_backends CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/backends
     src/backends/*/module.cpp)
list(REMOVE_ITEM other_backends cpu/module.cpp)
list(TRANSFORM other_backends REPLACE "^(.+)/module.cpp$" "\"\\1\"")
list(JOIN other_backends "," other_backends)
set_property(SOURCE src/runtime/registry.cpp
             PROPERTY COMPILE_DEFINITIONS "KILN_OTHER_BACKENDS=${other_backends}")
# A small array operation is a few dozen calls, so none of them should go through a table.
target_compile_options(kiln_objects PRIVATE -fno-semantic-interposition -fno-plt)

add_library(kiln SHARED)
add_library(kiln::kiln ALIAS kiln)
target_link_libraries(kiln PRIVATE kiln_objects)
target_link_options(kiln PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(kiln PUBLIC cxx_std_20)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Not a part of the version: it rises only if a release cannot run programs linked to the last.
set(kiln_soversion 0)
set_target_properties(kiln PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${kiln_soversion}
  # Beside the modules' folder, under multi-configuration generators too.
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>
  INSTALL_RPATH_USE_LINK_PATH ON)
if(NOT PROJECT_IS_TOP_LEVEL)
  # As when installed, the headers are exempt from the warnings that their user turns on.
  set_target_properties(kiln PROPERTIES SYSTEM ON)
endif()

if(KILN_LTO AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The objects also hold machine code, so that test programs link without optimising them again.
  target_compile_options(kiln_objects PRIVATE -flto=auto -ffat-lto-objects)
  target_link_options(kiln PRIVATE -flto=auto)
endif()
