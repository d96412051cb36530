# Subsets of the suite on OpenCL devices that are stricter than PoCL.

if(NOT TARGET kiln_backend_opencl)
  return()
endif()

# Registers the OpenCL tests of a folder that match a filter, with a command before them.
function(kiln_add_subset name folder filter)
  kiln_add_test(${name} opencl env KILN_TEST_DEVICES=opencl:0 ${ARGN}
    $<TARGET_FILE:kiln_${folder}_tests> --gtest_brief=1 --gtest_filter=${filter})
  set_property(TEST ${name} PROPERTY FAIL_REGULAR_EXPRESSION "\\] 0 tests from")
endfunction()

# The least that the specification guarantees, which includes neither SVM nor float64.
add_library(kiln_least_device MODULE opencl_limits/preload/least_device.cpp)
target_include_directories(kiln_least_device SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
target_link_libraries(kiln_least_device PRIVATE ${KILN_OPENCL_LIBRARY} ${CMAKE_DL_LIBS})
add_dependencies(kiln_opencl_limits_tests kiln_least_device)
set(least_device LD_PRELOAD=$<TARGET_FILE:kiln_least_device>)

set_property(TEST opencl_limits APPEND PROPERTY ENVIRONMENT ${least_device})
set_property(TEST opencl_limits PROPERTY LABELS opencl)
kiln_add_subset(opencl_groups_of_1 schedule SmallShapes.* ${least_device})
kiln_add_subset(opencl_groups_of_16 schedule SmallShapes.* ${least_device} KILN_TEST_GROUP_SIZE=16)
kiln_add_subset(opencl_no_svm graph Write.Re* KILN_INTERNAL_OPENCL_NO_SVM=1)
kiln_add_subset(opencl_no_svm_threads concurrency Threads.ShareOne* KILN_INTERNAL_OPENCL_NO_SVM=1)

find_program(KILN_OCLGRIND oclgrind)
if(NOT KILN_OCLGRIND)
  message(NOTICE "kiln: the tests leave out Oclgrind, which was not found")
  return()
endif()

set(strict ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind/strict.sh)
kiln_add_subset(oclgrind_lowering codegen CPrinter.*:*GpuMapping.*:*EveryTeam.*:ItemKernels.* ${strict})
kiln_add_subset(oclgrind_arrays schedule SmallShapes.* ${strict})

add_executable(kiln_faulty_kernel oclgrind/faulty_kernel.cpp)
target_link_libraries(kiln_faulty_kernel PRIVATE kiln_objects)
target_link_options(kiln_faulty_kernel PRIVATE -fno-lto)
target_compile_options(kiln_faulty_kernel PRIVATE ${quick_to_compile})
add_dependencies(kiln_faulty_kernel kiln_backend_opencl)

# Passes if the wrapper fails, and for this reason.
function(kiln_expect_diagnostic name statements diagnostic)
  kiln_add_test(oclgrind_finds_${name} opencl sh -c [["$@" || echo failed]] sh
    ${strict} $<TARGET_FILE:kiln_faulty_kernel> "${statements}$<SEMICOLON>")
  set_property(TEST oclgrind_finds_${name} PROPERTY PASS_REGULAR_EXPRESSION "${diagnostic}.*\nfailed\n$")
endfunction()
kiln_expect_diagnostic(race "shared[i] = i, x[i] = shared[3 - i]" "data race")
kiln_expect_diagnostic(overrun "x[i + 100000] = i" "Invalid write")
kiln_expect_diagnostic(garbage "x[i] = x[i + 4] + i" "Uninitialized value")
