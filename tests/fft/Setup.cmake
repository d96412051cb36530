# A stand-in for cuFFT beside the simulated driver, and an OpenCL device too small for VkFFT.

if(TARGET kiln_simulator AND TARGET kiln_library_cufft)
  add_library(kiln_stand_in_cufft SHARED fft/stand_ins/cufft.cpp)
  target_include_directories(kiln_stand_in_cufft SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
  target_link_libraries(kiln_stand_in_cufft PRIVATE kiln_simulator_cuda)
  target_compile_options(kiln_stand_in_cufft PRIVATE ${quick_to_compile})
  set_target_properties(kiln_stand_in_cufft PROPERTIES OUTPUT_NAME cufft SOVERSION 12
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY $<1:${KILN_SIMULATOR_FOLDER}>)
  # Whatever uses the simulator needs it, or it would load the real library.
  add_dependencies(kiln_simulator kiln_stand_in_cufft)
endif()

if(TARGET kiln_library_vkfft)
  add_dependencies(kiln_fft_tests kiln_least_device)
  kiln_add_subset(opencl_fft_through_host fft Fft.GoesThroughTheHost* ${least_device})
endif()
