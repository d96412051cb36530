# The tests run the programs of examples/kernels, and read back the pictures that they write.
if(TARGET histogram AND TARGET kiln_png)
  get_directory_property(programs DIRECTORY ${PROJECT_SOURCE_DIR}/examples/kernels BUILDSYSTEM_TARGETS)
  add_dependencies(kiln_kernel_examples_tests ${programs})
  target_link_libraries(kiln_kernel_examples_tests PRIVATE kiln_png)
  # Relative, so that the two can be moved together.
  target_compile_definitions(kiln_kernel_examples_tests PRIVATE
    KILN_KERNEL_EXAMPLES="$<PATH:RELATIVE_PATH,$<TARGET_FILE_DIR:histogram>,$<TARGET_FILE_DIR:kiln_kernel_examples_tests>>")
else()
  file(GLOB unbuildable ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
  set_source_files_properties(${unbuildable} PROPERTIES HEADER_FILE_ONLY ON)
  set_tests_properties(kernel_examples PROPERTIES DISABLED ON)
endif()
