# What `make test-sanitize` builds and runs: the folders that reach the most code for their cost.

add_executable(kiln_planted_fault EXCLUDE_FROM_ALL sanitizers/planted.cpp)
target_link_libraries(kiln_planted_fault PRIVATE Threads::Threads)
if(NOT KILN_SANITIZE)
  return()
endif()

add_custom_target(kiln_sanitized_tests DEPENDS kiln_planted_fault)

function(kiln_sanitize folder filter)
  kiln_add_test(sanitized_${folder} sanitize $<TARGET_FILE:kiln_${folder}_tests> --gtest_brief=1
    --gtest_filter=${filter})
  set_property(TEST sanitized_${folder} APPEND PROPERTY ENVIRONMENT ${ARGN})
  add_dependencies(kiln_sanitized_tests kiln_${folder}_tests)
endfunction()

function(kiln_expect_report fault report)
  kiln_add_test(sanitizer_finds_${fault} sanitize sh -c [["$@" || echo failed]] sh
    $<TARGET_FILE:kiln_planted_fault> ${fault})
  set_property(TEST sanitizer_finds_${fault} PROPERTY PASS_REGULAR_EXPRESSION "${report}.*\nfailed\n$")
endfunction()

if(KILN_SANITIZE MATCHES thread)
  # LLVM, PoCL and OpenBLAS synchronise in ways that the sanitizer does not see.
  kiln_sanitize(concurrency * KILN_TEST_DEVICES=cpu,opencl:0
    TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:ignore_noninstrumented_modules=1:atexit_sleep_ms=0)
  kiln_expect_report(race "data race")
else()
  foreach(folder random failures graph io memory runtime)
    kiln_sanitize(${folder} * KILN_TEST_DEVICES=cpu UBSAN_OPTIONS=print_stacktrace=1)
  endforeach()
  kiln_expect_report(overrun heap-buffer-overflow)
  kiln_expect_report(overflow "signed integer overflow")
  kiln_expect_report(leak "detected memory leaks")
endif()
