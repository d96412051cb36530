# kiln::dist's tests, which link the shared libraries as a user's program does, and run under mpirun.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

function(kiln_add_dist_program target)
  add_executable(${target} ${ARGN} ranks.cpp interposer.cpp)
  target_link_libraries(${target} PRIVATE kiln::dist GTest::gtest ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE ${quick_to_compile})
  target_precompile_headers(${target} PRIVATE <gtest/gtest.h> <kiln/dist.hpp> <fstream>)
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(${target} ${kiln_modules})
endfunction()

file(GLOB quick CONFIGURE_DEPENDS *_test.cpp)
list(FILTER quick EXCLUDE REGEX "_long_test\\.cpp$")
kiln_add_dist_program(kiln_dist_tests ${quick})
kiln_add_dist_program(kiln_dist_long_tests EXCLUDE_FROM_ALL large_long_test.cpp)
add_dependencies(kiln_long_tests kiln_dist_long_tests)

# The package's test builds this itself; the target tells editors and clang-tidy its flags.
add_library(kiln_dist_consumer OBJECT EXCLUDE_FROM_ALL ../package/dist_consumer.cpp)
target_link_libraries(kiln_dist_consumer PRIVATE kiln::dist)

if(NOT MPIEXEC_EXECUTABLE)
  message(NOTICE "kiln: the tests of kiln::dist will not run, as mpirun was not found")
  return()
endif()

# The tests share one kernel cache, which starts empty.
set(caches ${PROJECT_BINARY_DIR}/caches)
add_test(NAME empty_dist_cache COMMAND rm -rf ${caches}/kiln/dist)
set_tests_properties(empty_dist_cache PROPERTIES FIXTURES_SETUP dist_cache)

# As root too, on fewer cores than ranks, and through shared memory and the loopback device alone.
set(environment KILN_CACHE_DIR=${caches}/kiln/dist POCL_CACHE_DIR=${caches}/pocl
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
  OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated)

function(kiln_add_dist_test name label seconds)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT ${seconds} PROCESSORS 2
    FIXTURES_REQUIRED dist_cache ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION "KILN_THREADS=unset:;KILN_DEVICE=set:cpu"
    SKIP_REGULAR_EXPRESSION "skipped: .* is absent")
endfunction()

set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
foreach(ranks 1 2 3)
  kiln_add_dist_test(dist_ranks_${ranks} mpi 300 ${launch} ${ranks} $<TARGET_FILE:kiln_dist_tests>
                     --gtest_brief=1)
endforeach()
# Other devices compile slowly, so they take part once.
set_property(TEST dist_ranks_1 dist_ranks_3 APPEND PROPERTY ENVIRONMENT KILN_TEST_DEVICES=cpu)
set_property(TEST dist_ranks_2 APPEND PROPERTY ENVIRONMENT_MODIFICATION KILN_DEVICE=unset:)
kiln_use_simulator(dist_ranks_2)

kiln_add_dist_test(dist_long long 1200 ${launch} 2 $<TARGET_FILE:kiln_dist_long_tests>)

if(TARGET heat_mpi)
  foreach(example heat kmeans)
    kiln_add_dist_test(dist_${example} mpi 300 ${CMAKE_COMMAND} -DEXAMPLE=${example}
      -DSINGLE=$<TARGET_FILE:${example}_single> -DSPLIT=$<TARGET_FILE:${example}_mpi>
      -DMPIEXEC=${MPIEXEC_EXECUTABLE} -DDIGITS=${KILN_TEST_DATA}/digits.npy
      -P ${CMAKE_CURRENT_SOURCE_DIR}/compare_example.cmake)
  endforeach()
endif()
