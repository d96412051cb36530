# One test program per folder, kiln_<folder>_tests, and kiln_<folder>_long_tests for its sweeps.
# Few processes keep the suite quick, as each pays for the OpenCL driver's start.

find_package(GTest CONFIG)
if(NOT TARGET GTest::gmock_main)
  message(NOTICE "kiln: the tests are off, as GoogleTest or GoogleMock was not found")
  return()
endif()

if(KILN_SANITIZE)
  # The others are slow to compile, and only a GPU would load them.
  list(FILTER kiln_modules INCLUDE REGEX "cpu|opencl|openblas|fftw")
endif()

set(KILN_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "A folder with digits.npy; the tests that read it are skipped without it")

set(devices cpu opencl:0)
add_subdirectory(cuda_simulator)
if(TARGET kiln_simulator)
  list(APPEND devices cuda:0)
  list(APPEND kiln_modules kiln_simulator)
endif()

# Registers a test that starts from an empty kernel cache of its own.
function(kiln_add_test name label)
  add_test(NAME ${name} COMMAND sh -c [[rm -rf "$KILN_CACHE_DIR" && exec "$@"]] sh ${ARGN})
  set(caches ${PROJECT_BINARY_DIR}/caches)
  set_tests_properties(${name} PROPERTIES LABELS ${label}
    ENVIRONMENT "KILN_CACHE_DIR=${caches}/kiln/${name};POCL_CACHE_DIR=${caches}/pocl")
endfunction()

# Gives a test the simulated driver, and fails it for a misuse of which a destructor kept quiet.
function(kiln_use_simulator name)
  if(TARGET kiln_simulator)
    list(JOIN devices , listed)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT KILN_TEST_DEVICES=${listed})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION CUDA_VISIBLE_DEVICES=unset:
      LD_LIBRARY_PATH=path_list_prepend:${KILN_SIMULATOR_FOLDER})
    set_property(TEST ${name} APPEND PROPERTY FAIL_REGULAR_EXPRESSION "cuda simulator: misuse")
  endif()
endfunction()

# Runs an example on digits.npy with this argument, on each device, and matches what it prints.
# Further arguments are settings for its environment.
function(kiln_add_digits_tests example argument expected)
  foreach(device IN LISTS devices)
    string(REGEX MATCH "^[a-z]+" backend ${device})
    set(name ${example}_digits_${backend})
    kiln_add_test(${name} programs sh -c
      [[test -f "$2" && exec "$@" || echo "skipped: $2 is absent"]]
      sh $<TARGET_FILE:${example}> ${KILN_TEST_DATA}/digits.npy ${argument})
    kiln_use_simulator(${name})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT KILN_DEVICE=${device} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: "
      PASS_REGULAR_EXPRESSION "device: +${device} .*${expected}")
  endforeach()
endfunction()

add_library(kiln_test_settings INTERFACE)
target_include_directories(kiln_test_settings INTERFACE . ${PROJECT_SOURCE_DIR})
target_link_libraries(kiln_test_settings INTERFACE kiln_objects GTest::gmock_main)
target_link_options(kiln_test_settings INTERFACE -fno-lto)
# GCC remarks on every struct of complex floats that its passing changed in version 4.4.
target_compile_options(kiln_test_settings INTERFACE -Wno-psabi)

# Test code takes far longer to optimise than to run.
set(quick_to_compile -O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "_test\\.cpp$")
add_library(kiln_test_support OBJECT ${support_sources})
target_link_libraries(kiln_test_support PUBLIC kiln_test_settings)
target_compile_options(kiln_test_support PRIVATE ${quick_to_compile})
target_precompile_headers(kiln_test_support PRIVATE <gmock/gmock.h> <gtest/gtest.h> <fmt/format.h>
                          <algorithm> <cmath> <complex> <filesystem> <random> <span> <thread>)

function(kiln_add_test_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE kiln_test_support kiln_objects)
  # As the support's objects are, so that both can use one precompiled header.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
  if(kiln_modules)
    add_dependencies(${target} ${kiln_modules})
  endif()
endfunction()

add_custom_target(kiln_tests)
add_custom_target(kiln_long_tests)

file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
# These run under mpirun, by rules of their own.
list(REMOVE_ITEM folders dist)
if(TARGET kiln_dist)
  add_subdirectory(dist)
endif()
if(NOT TARGET kiln_simulator)
  list(REMOVE_ITEM folders cuda_simulator)
endif()
if(NOT TARGET kiln_backend_opencl)
  list(REMOVE_ITEM folders opencl_limits)
endif()
if(NOT TARGET kmeans)
  list(REMOVE_ITEM folders examples)
endif()
if(NOT TARGET kiln_command)
  list(REMOVE_ITEM folders tools)
endif()

foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set(helpers ${sources})
  list(FILTER helpers EXCLUDE REGEX "_test\\.cpp$")
  list(REMOVE_ITEM helpers ${support_sources} "")
  set(long ${sources})
  list(FILTER long INCLUDE REGEX "_long_test\\.cpp$")
  set(quick ${sources})
  list(FILTER quick INCLUDE REGEX "_test\\.cpp$")
  list(FILTER quick EXCLUDE REGEX "_long_test\\.cpp$")

  if(quick)
    set(target kiln_${folder}_tests)
    kiln_add_test_program(${target} ${quick} ${helpers})
    target_compile_options(${target} PRIVATE ${quick_to_compile})
    target_precompile_headers(${target} REUSE_FROM kiln_test_support)
    add_dependencies(kiln_tests ${target})
    kiln_add_test(${folder} suite $<TARGET_FILE:${target}> --gtest_brief=1)
    kiln_use_simulator(${folder})
  endif()
  if(long)
    set(target kiln_${folder}_long_tests)
    kiln_add_test_program(${target} EXCLUDE_FROM_ALL ${long} ${helpers})
    add_dependencies(kiln_long_tests ${target})
    kiln_add_test(${folder}_long long $<TARGET_FILE:${target}> --gtest_brief=1)
  endif()
endforeach()

if(TARGET kiln_simulator)
  # Its own tests call it directly, and misuse it on purpose.
  target_link_libraries(kiln_cuda_simulator_tests PRIVATE kiln_simulator_cuda kiln_simulator_nvrtc)
  target_include_directories(kiln_cuda_simulator_tests SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
  set_property(TEST cuda_simulator PROPERTY FAIL_REGULAR_EXPRESSION)
endif()

include(OpenCl.cmake)
include(Programs.cmake)
include(Sanitizers.cmake)
if(KILN_BUILD_PYTHON)
  include(python/Tests.cmake)
endif()
if(KILN_PYTHON)
  include(manual/Tests.cmake)
endif()

# Passes if <folder>/refused/cases.cpp, with that case defined, fails to compile for this reason.
function(kiln_expect_refusal folder case reason)
  string(TOLOWER ${folder}_refuse_${case} name)
  kiln_add_test(${name} programs ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${case}
    -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/refused/cases.cpp)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "error.*${reason}")
endfunction()

# Builds <folder>/stand_ins/<name>.cpp as that library of NVIDIA's, beside the simulated driver.
function(kiln_add_stand_in folder name version)
  set(target kiln_stand_in_${name})
  add_library(${target} SHARED ${folder}/stand_ins/${name}.cpp)
  target_include_directories(${target} SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE kiln_simulator_cuda ${ARGN})
  target_compile_options(${target} PRIVATE ${quick_to_compile})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
    LIBRARY_OUTPUT_DIRECTORY $<1:${KILN_SIMULATOR_FOLDER}>)
  # Whatever uses the simulator needs it, or it would load the real library.
  add_dependencies(kiln_simulator ${target})
endfunction()

# What a folder's tests need besides their sources.
foreach(folder IN LISTS folders)
  include(${folder}/Setup.cmake OPTIONAL)
endforeach()
