# The simulated CUDA driver and its NVRTC, in <build>/cuda_simulator. They are never installed.

if(NOT TARGET kiln_backend_cuda)
  message(NOTICE "kiln: the tests leave out cuda:0, as there is no CUDA toolkit")
  return()
endif()
if(KILN_SANITIZE)
  message(NOTICE "kiln: the tests leave out cuda:0, as sanitizers cannot follow the simulator")
  return()
endif()

file(STRINGS ${KILN_CUDA_INCLUDE_DIR}/cuda.h is_cuda_13 REGEX "^#define CUDA_VERSION 13...$")
find_file(KILN_NVRTC_LIBRARY libnvrtc.so.13 HINTS ${KILN_CUDA_INCLUDE_DIR}/..
          PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE} NO_DEFAULT_PATH)
find_program(KILN_SIMULATOR_COMPILER g++ DOC "The GCC that compiles the simulator's kernels")
find_path(KILN_BOOST_INCLUDE_DIR boost/context/fiber.hpp)
find_library(KILN_BOOST_CONTEXT_LIBRARY boost_context)
if(NOT (is_cuda_13 AND KILN_NVRTC_LIBRARY AND KILN_SIMULATOR_COMPILER AND KILN_BOOST_INCLUDE_DIR
        AND KILN_BOOST_CONTEXT_LIBRARY))
  message(NOTICE "kiln: the tests leave out cuda:0, as the simulator needs CUDA 13 with NVRTC, "
                 "g++ and libboost-context-dev")
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/cuda_simulator)
set(KILN_SIMULATOR_FOLDER ${folder} PARENT_SCOPE)
configure_file(execution/prelude.cuh ${folder}/prelude.cuh COPYONLY)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp)
add_library(kiln_simulator_common OBJECT ${sources})
target_include_directories(kiln_simulator_common PUBLIC .)
target_include_directories(kiln_simulator_common SYSTEM PUBLIC
  ${KILN_CUDA_INCLUDE_DIR} ${KILN_BOOST_INCLUDE_DIR} ${KILN_XXHASH_INCLUDE_DIR})
target_link_libraries(kiln_simulator_common PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

function(kiln_add_simulator_library name version exports)
  set(target kiln_simulator_${name})
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} SHARED ${sources})
  target_link_libraries(${target} PRIVATE kiln_simulator_common)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},-Bsymbolic,--no-undefined,-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY $<1:${folder}> LINK_DEPENDS ${exports})
endfunction()

kiln_add_simulator_library(nvrtc 13 nvrtc/exports.map nvrtc/*.cpp)
target_compile_definitions(kiln_simulator_nvrtc PRIVATE KILN_REAL_NVRTC="${KILN_NVRTC_LIBRARY}")

kiln_add_simulator_library(cuda 1 driver/exports.map driver/*.cpp execution/*.cpp)
target_compile_definitions(kiln_simulator_cuda PRIVATE
  KILN_HOST_COMPILER="${KILN_SIMULATOR_COMPILER}")
target_link_libraries(kiln_simulator_cuda PRIVATE ${KILN_BOOST_CONTEXT_LIBRARY})

# Kernels spend their time in the checks; the rest takes longer to optimise than to run.
target_compile_options(kiln_simulator_nvrtc PRIVATE -O0)
target_compile_options(kiln_simulator_cuda PRIVATE -O0)
set_source_files_properties(execution/block.cpp execution/grid.cpp execution/hooks.cpp
  execution/memory.cpp execution/races.cpp PROPERTIES COMPILE_OPTIONS -O2)

add_custom_target(kiln_simulator)
add_dependencies(kiln_simulator kiln_simulator_cuda kiln_simulator_nvrtc)
