# kiln among other code: each program is built where what it needs is found.

add_executable(pipeline pipeline.cpp)
target_link_libraries(pipeline PRIVATE kiln::kiln)

if(TARGET kiln_backend_opencl)
  add_executable(opencl_kernel opencl_kernel.cpp)
  target_include_directories(opencl_kernel SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
  target_link_libraries(opencl_kernel PRIVATE kiln::kiln ${KILN_OPENCL_LIBRARY})
endif()

# A project of your own would enable CMake's CUDA language. Calling nvcc directly keeps that, and
# its failures, out of kiln's build.
if(NOT (TARGET kiln_backend_cuda AND KILN_NVCC))
  return()
endif()
set(folders ${KILN_CUDA_INCLUDE_DIR}/../lib64 ${KILN_CUDA_INCLUDE_DIR}/../lib)
find_library(KILN_EXAMPLE_CUDART cudart HINTS ${folders})
find_library(KILN_EXAMPLE_CUBLAS cublas HINTS ${folders})
if(NOT DEFINED KILN_NVCC_REFUSAL)
  execute_process(COMMAND ${KILN_NVCC} -std=c++20 -E -x cu -include cublas_v2.h /dev/null
    RESULT_VARIABLE refusal OUTPUT_QUIET ERROR_QUIET)
  set(KILN_NVCC_REFUSAL ${refusal} CACHE INTERNAL "0 if nvcc takes C++20 and finds cuBLAS")
endif()
if(NOT (KILN_EXAMPLE_CUDART AND KILN_EXAMPLE_CUBLAS AND KILN_NVCC_REFUSAL EQUAL 0))
  message(NOTICE "kiln: skipping the cuda_kernel example, which needs cuBLAS and a working nvcc")
  return()
endif()

add_custom_command(OUTPUT cuda_kernel.o
  COMMAND ${KILN_NVCC} -std=c++20 -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/include
          -MD -MF cuda_kernel.d -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda_kernel.cu
          -o ${CMAKE_CURRENT_BINARY_DIR}/cuda_kernel.o
  DEPENDS cuda_kernel.cu DEPFILE cuda_kernel.d VERBATIM)
add_executable(cuda_kernel ${CMAKE_CURRENT_BINARY_DIR}/cuda_kernel.o)
set_target_properties(cuda_kernel PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(cuda_kernel PRIVATE kiln::kiln ${KILN_EXAMPLE_CUDART} ${KILN_EXAMPLE_CUBLAS})
