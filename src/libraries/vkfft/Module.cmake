find_path(KILN_VKFFT_INCLUDE_DIR vkFFT.h)

if(TARGET kiln_backend_opencl AND KILN_VKFFT_INCLUDE_DIR)
  kiln_add_module(kiln_library_vkfft vkfft)
  target_include_directories(kiln_library_vkfft SYSTEM PRIVATE
    ${KILN_VKFFT_INCLUDE_DIR} ${KILN_OPENCL_INCLUDE_DIR})
  target_link_libraries(kiln_library_vkfft PRIVATE ${KILN_OPENCL_LIBRARY})
  # VkFFT is 30,000 lines that print kernels: slow to optimise, and no faster for it.
  set_source_files_properties(vkfft/application.cpp PROPERTIES COMPILE_OPTIONS "-O0;-g0")
else()
  message(NOTICE "kiln: skipping VkFFT, which needs the opencl backend and libvkfft-dev")
endif()
