# libFuzzer targets for the file readers. It is a project of its own, for `make fuzz`, since it
# needs Clang and only a few of kiln's sources.
cmake_minimum_required(VERSION 3.25)
project(kiln_fuzz CXX)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

find_package(fmt REQUIRED)
find_library(KILN_ZIP_LIBRARY zip REQUIRED)

set(root ${PROJECT_SOURCE_DIR}/../..)
file(GLOB core CONFIGURE_DEPENDS ${root}/src/core/*.cpp)
set(readers file input npy_elements npy_header npy_type python_literal zip)
list(TRANSFORM readers REPLACE ".+" "${root}/src/io/\\0.cpp")

add_library(readers STATIC ${core} ${readers} read_array.cpp)
target_include_directories(readers PUBLIC ${root}/include ${root}/src ${root}/tests)
target_link_libraries(readers PUBLIC fmt::fmt ${KILN_ZIP_LIBRARY})

foreach(format npy npz)
  add_executable(fuzz_${format} fuzz_${format}.cpp)
  target_link_libraries(fuzz_${format} PRIVATE readers)
endforeach()
