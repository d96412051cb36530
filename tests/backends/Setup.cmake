# One file calls OpenCL as a user would, and answers some of the backend's calls itself.
if(TARGET kiln_backend_opencl)
  target_include_directories(kiln_backends_tests SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
  target_link_libraries(kiln_backends_tests PRIVATE ${KILN_OPENCL_LIBRARY})
  target_link_options(kiln_backends_tests PRIVATE LINKER:--export-dynamic-symbol=cl*)
else()
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/opencl_interop_test.cpp
    PROPERTIES HEADER_FILE_ONLY ON)
endif()
