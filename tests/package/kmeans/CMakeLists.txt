# An outside project for scripts/check_install.py, which copies examples/kmeans.cpp beside it.
cmake_minimum_required(VERSION 3.25)
project(kmeans LANGUAGES CXX)

if(KILN_URL)
  include(FetchContent)
  # The folders are named only so that ccache sees the paths of an ordinary build.
  FetchContent_Declare(kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG main
                       SOURCE_DIR ${KILN_FOLDER} BINARY_DIR ${KILN_FOLDER}/build
                       PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
  FetchContent_MakeAvailable(kiln)
else()
  find_package(kiln REQUIRED)
endif()

add_executable(kmeans kmeans.cpp)
target_link_libraries(kmeans PRIVATE kiln::kiln)
set_target_properties(kmeans PROPERTIES EXPORT_COMPILE_COMMANDS ON)
install(TARGETS kmeans)
