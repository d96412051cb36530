cmake_minimum_required(VERSION 3.25)
project(kiln VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "N-dimensional arrays whose expressions are fused and compiled at run time")

include(GNUInstallDirs)
include(cmake/Settings.cmake)

include(cmake/Library.cmake)
add_subdirectory(src/backends)
include(cmake/Install.cmake)

# A backend whose dependencies are absent has no target. Whatever uses the library needs the rest.
set(kiln_modules)
foreach(module IN ITEMS kiln_backend_cpu kiln_backend_opencl kiln_backend_cuda)
  if(TARGET ${module})
    list(APPEND kiln_modules ${module})
    add_dependencies(kiln ${module})
  endif()
endforeach()

if(KILN_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(KILN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KILN_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(KILN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
