# cuSOLVER is loaded at run time, so its headers are all that the build needs.
if(TARGET kiln_backend_cuda AND EXISTS ${KILN_CUDA_INCLUDE_DIR}/cusolverDn.h)
  kiln_add_module(kiln_library_cusolver cusolver)
  target_include_directories(kiln_library_cusolver SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
else()
  message(NOTICE "kiln: skipping cuSOLVER, which needs the cuda backend and cusolverDn.h")
endif()
