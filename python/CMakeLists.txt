# The Python package. The target kiln_python assembles it in <build>/python/kiln, where it uses the
# build's own library; cmake/Wheel.cmake makes a wheel of it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED HINTS ${nanobind_folder})

set(package ${CMAKE_CURRENT_BINARY_DIR}/kiln)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
# NOMINSIZE: optimising for size makes small calls dearer, and saves little compile time.
nanobind_add_module(kiln_python_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kiln ${sources})
target_link_libraries(kiln_python_core PRIVATE kiln::kiln)
target_include_directories(kiln_python_core PRIVATE src)
target_compile_definitions(kiln_python_core PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_precompile_headers(kiln_python_core PRIVATE src/binding.hpp)
set_target_properties(kiln_python_core PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY $<1:${package}>)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kiln
     kiln/*.py kiln/*.typed)
foreach(file IN LISTS files)
  configure_file(kiln/${file} ${package}/${file} COPYONLY)
endforeach()

nanobind_add_stub(kiln_python
  MODULE kiln._core RECURSIVE
  OUTPUT ${package}/_core/__init__.pyi
  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
  PYTHON_PATH ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS kiln_python_core)
