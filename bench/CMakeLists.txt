# The benchmark, kiln_bench, and kiln_measure, which times kiln for `make gpu-check`.

add_executable(kiln_measure measure.cpp)
target_link_libraries(kiln_measure PRIVATE kiln::kiln fmt::fmt)

if(TARGET kiln_dist)
  add_subdirectory(dist)
endif()

find_package(CLI11 CONFIG QUIET)
find_package(Eigen3 3.4 CONFIG QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
if(NOT (CLI11_FOUND AND Eigen3_FOUND AND OpenMP_CXX_FOUND))
  message(NOTICE "kiln: the benchmark is off, as CLI11, Eigen or OpenMP was not found")
  return()
endif()

set(at_their_best -O3 -march=native -ffp-contract=fast -DNDEBUG)

add_library(kiln_bench_loops OBJECT loops.cpp)
target_compile_options(kiln_bench_loops PRIVATE ${at_their_best} -ffast-math)
target_link_libraries(kiln_bench_loops PRIVATE OpenMP::OpenMP_CXX)

add_library(kiln_bench_eigen OBJECT eigen.cpp)
# GCC 12 warns about its own AVX-512 intrinsics.
target_compile_options(kiln_bench_eigen PRIVATE ${at_their_best}
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
target_link_libraries(kiln_bench_eigen PRIVATE Eigen3::Eigen)

add_executable(kiln_bench main.cpp race_compilers.cpp race_programs.cpp race_workloads.cpp)
target_link_libraries(kiln_bench PRIVATE kiln::kiln kiln_bench_loops kiln_bench_eigen CLI11::CLI11
                      fmt::fmt)
# CLI11 takes several times longer to compile with optimisation, and nothing there is timed.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
target_compile_definitions(kiln_bench PRIVATE
  KILN_COMPILER="${CMAKE_CXX_COMPILER}" KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  KILN_EIGEN_HEADERS="${eigen_headers}" KILN_SCRATCH_OBJECT="${CMAKE_CURRENT_BINARY_DIR}/timed.o")

# The benchmark compiles these itself; the target tells editors and clang-tidy their flags.
add_library(kiln_bench_compile_time OBJECT EXCLUDE_FROM_ALL compile_time/with_eigen.cpp
            compile_time/with_kiln.cpp)
target_link_libraries(kiln_bench_compile_time PRIVATE kiln::kiln Eigen3::Eigen)

# A folder adds a table to kiln_bench, with its sources and its rivals' libraries.
file(GLOB tables CONFIGURE_DEPENDS */Table.cmake)
foreach(table IN LISTS tables)
  include(${table})
endforeach()
