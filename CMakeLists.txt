cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/backends/")
add_library(kiln_objects OBJECT ${sources})
target_include_directories(kiln_objects PUBLIC include src)
target_link_libraries(kiln_objects PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

if(EXISTS ${PROJECT_SOURCE_DIR}/src/backends/CMakeLists.txt)
  add_subdirectory(src/backends)
endif()
