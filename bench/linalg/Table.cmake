# The rival is the shared OpenBLAS, which has nothing in common with the copy in kiln's module.
find_library(KILN_OPENBLAS_LIBRARY openblas)
if(KILN_OPENBLAS_LIBRARY AND TARGET kiln_library_openblas)
  target_sources(kiln_bench PRIVATE linalg/race_products.cpp)
  target_include_directories(kiln_bench SYSTEM PRIVATE ${KILN_OPENBLAS_INCLUDE_DIR})
  target_link_libraries(kiln_bench PRIVATE ${KILN_OPENBLAS_LIBRARY})
endif()
