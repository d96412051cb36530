# An outside project that uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(kiln 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE kiln::kiln)
