# The examples that the tests run, by paths that hold when the two are moved together.
foreach(example pipeline opencl_kernel cuda_kernel)
  if(TARGET ${example})
    add_dependencies(kiln_memory_tests ${example})
    string(TOUPPER ${example} name)
    set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/examples_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS
      KILN_${name}="$<PATH:RELATIVE_PATH,$<TARGET_FILE:${example}>,$<TARGET_FILE_DIR:kiln_memory_tests>>")
  endif()
endforeach()

# One file calls OpenCL as a user would.
if(TARGET kiln_backend_opencl)
  target_include_directories(kiln_memory_tests SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
  target_link_libraries(kiln_memory_tests PRIVATE ${KILN_OPENCL_LIBRARY})
  kiln_add_subset(opencl_memory_no_svm memory */opencl:OpenCl*:-RandomCopies*:Pipeline*
                  KILN_INTERNAL_OPENCL_NO_SVM=1)
else()
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/opencl_test.cpp
    PROPERTIES HEADER_FILE_ONLY ON)
endif()
