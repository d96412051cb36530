# cuFFT is loaded at run time, so its headers are all that the build needs.
if(TARGET kiln_backend_cuda AND EXISTS ${KILN_CUDA_INCLUDE_DIR}/cufft.h)
  kiln_add_module(kiln_library_cufft cufft)
  target_include_directories(kiln_library_cufft SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
else()
  message(NOTICE "kiln: skipping cuFFT, which needs the cuda backend and cufft.h")
endif()
