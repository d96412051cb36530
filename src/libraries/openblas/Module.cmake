# OpenBLAS is linked statically, with its symbols hidden. As a shared library, its calls to itself
# could bind to another BLAS in the process, and it would share its threads' settings with NumPy's.
find_library(KILN_OPENBLAS_ARCHIVE libopenblas.a)
find_library(KILN_FORTRAN_LIBRARY NAMES libgfortran.so.5 gfortran)
find_path(KILN_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-pthread openblas)
find_path(KILN_LAPACK_INCLUDE_DIR lapack.h PATH_SUFFIXES openblas)

if(KILN_OPENBLAS_ARCHIVE AND KILN_FORTRAN_LIBRARY AND KILN_OPENBLAS_INCLUDE_DIR
   AND KILN_LAPACK_INCLUDE_DIR)
  kiln_add_module(kiln_library_openblas openblas)
  target_include_directories(kiln_library_openblas SYSTEM PRIVATE
    ${KILN_OPENBLAS_INCLUDE_DIR} ${KILN_LAPACK_INCLUDE_DIR})
  target_link_libraries(kiln_library_openblas PRIVATE
    ${KILN_OPENBLAS_ARCHIVE} ${KILN_FORTRAN_LIBRARY})
  # See settings.cpp and padded_gemv.cpp.
  target_link_options(kiln_library_openblas PRIVATE
    LINKER:--wrap=getenv,--wrap=cgemv_,--wrap=zgemv_,-z,noexecstack)
else()
  message(NOTICE "kiln: skipping OpenBLAS, which needs libopenblas-dev and liblapacke-dev")
endif()
