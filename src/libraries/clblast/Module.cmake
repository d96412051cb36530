find_path(KILN_CLBLAST_INCLUDE_DIR clblast.h)
find_library(KILN_CLBLAST_LIBRARY clblast)

if(TARGET kiln_backend_opencl AND KILN_CLBLAST_INCLUDE_DIR AND KILN_CLBLAST_LIBRARY)
  kiln_add_module(kiln_library_clblast clblast)
  target_include_directories(kiln_library_clblast SYSTEM PRIVATE
    ${KILN_CLBLAST_INCLUDE_DIR} ${KILN_OPENCL_INCLUDE_DIR})
  target_link_libraries(kiln_library_clblast PRIVATE ${KILN_CLBLAST_LIBRARY} ${KILN_OPENCL_LIBRARY})
else()
  message(NOTICE "kiln: skipping CLBlast, which needs the opencl backend and libclblast-dev")
endif()
