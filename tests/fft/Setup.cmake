# A stand-in for cuFFT beside the simulated driver, and an OpenCL device too small for VkFFT.

if(TARGET kiln_simulator AND TARGET kiln_library_cufft)
  kiln_add_stand_in(fft cufft 12)
  set_target_properties(kiln_stand_in_cufft PROPERTIES CXX_VISIBILITY_PRESET default)
endif()

if(TARGET kiln_library_vkfft)
  add_dependencies(kiln_fft_tests kiln_least_device)
  kiln_add_subset(opencl_fft_through_host fft Fft.GoesThroughTheHost* ${least_device})
endif()
