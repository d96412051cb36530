# The options, and the compiler settings that every target shares.

include(CMakeDependentOption)

option(KILN_BUILD_TOOLS "Build the kiln command, if CLI11 is found" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_TESTS "Build the tests, if GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_BENCH "Build the benchmark, if Eigen and OpenMP are found"
       ${PROJECT_IS_TOP_LEVEL})
# A wheel has no use for it.
cmake_dependent_option(KILN_BUILD_DIST "Build kiln::dist, if MPI is found" ${PROJECT_IS_TOP_LEVEL}
                       "NOT SKBUILD" OFF)
option(KILN_BUILD_PYTHON "Build the Python package, which needs nanobind" OFF)
option(KILN_INSTALL "Have cmake --install install kiln" ${PROJECT_IS_TOP_LEVEL})
option(KILN_CCACHE "Compile through ccache, if it is found" OFF)
option(KILN_LTO "Optimise the shared library across files (GCC only)" OFF)
set(KILN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Without contraction, what the host computes rounds as kernels do.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

if(KILN_SANITIZE)
  # Checks of dynamic types are slow to compile, and misfire across modules with hidden symbols.
  add_compile_options(-fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -fno-sanitize=vptr)
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()

if(KILN_CCACHE)
  find_program(KILN_CCACHE_PROGRAM ccache)
  if(KILN_CCACHE_PROGRAM)
    # Relative paths let checkouts share entries; the sloppiness admits precompiled headers.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
        ${KILN_CCACHE_PROGRAM})
  endif()
endif()
