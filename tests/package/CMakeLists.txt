# An outside project that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(kiln 999 QUIET)
if(kiln_FOUND)
  message(FATAL_ERROR "kiln ${kiln_VERSION} passes for a later release")
endif()

# A program that was written for an earlier release must accept this one.
find_package(kiln 0.0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE kiln::kiln)

if(HAS_DIST)
  find_package(kiln REQUIRED COMPONENTS dist)
  add_executable(dist_consumer dist_consumer.cpp)
  target_link_libraries(dist_consumer PRIVATE kiln::dist)
endif()
