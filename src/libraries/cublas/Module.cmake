# cuBLAS is loaded at run time, so its headers are all that the build needs.
if(TARGET kiln_backend_cuda AND EXISTS ${KILN_CUDA_INCLUDE_DIR}/cublas_v2.h)
  kiln_add_module(kiln_library_cublas cublas)
  target_include_directories(kiln_library_cublas SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
else()
  message(NOTICE "kiln: skipping cuBLAS, which needs the cuda backend and cublas_v2.h")
endif()
