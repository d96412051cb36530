# The `kernels` table. Its rivals are a scalar loop, and OpenCL C through the OpenCL API.
if(NOT TARGET kiln_backend_opencl)
  message(NOTICE "kiln: the benchmark's kernels table is off, as OpenCL was not found")
  return()
endif()

add_library(kiln_bench_scalar OBJECT ${CMAKE_CURRENT_LIST_DIR}/scalar_mandelbrot.cpp)
target_compile_options(kiln_bench_scalar PRIVATE ${at_their_best})
target_link_libraries(kiln_bench_scalar PRIVATE OpenMP::OpenMP_CXX)

target_sources(kiln_bench PRIVATE ${CMAKE_CURRENT_LIST_DIR}/opencl.cpp
               ${CMAKE_CURRENT_LIST_DIR}/race_kernels.cpp)
target_include_directories(kiln_bench SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
target_link_libraries(kiln_bench PRIVATE kiln_bench_scalar ${KILN_OPENCL_LIBRARY})
