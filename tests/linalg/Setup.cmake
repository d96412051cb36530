# Stand-ins for cuBLAS and cuSOLVER beside the simulated driver, and the PCA example's tests.

find_library(KILN_LAPACKE_LIBRARY lapacke)

if(TARGET kiln_simulator AND TARGET kiln_library_cublas)
  kiln_add_stand_in(linalg cublas 13)
endif()
if(TARGET kiln_simulator AND TARGET kiln_library_cusolver AND KILN_LAPACKE_LIBRARY)
  kiln_add_stand_in(linalg cusolver 12 ${KILN_LAPACKE_LIBRARY})
endif()

if(TARGET pca)
  # The expected figures are scikit-learn's. CLBlast would compile for longer than the rest takes.
  kiln_add_digits_tests(pca 5
    "variances: +179\\.00693 163\\.71775 141\\.78844 101\\.10038 69\\.51317\n"
    KILN_DISABLE_LIBRARIES=clblast)
endif()

# The tiled kernel, in the smallest groups.
if(TARGET kiln_backend_opencl)
  kiln_add_subset(opencl_small_tiles linalg Matmul.MultipliesIntegers* ${least_device})
  add_dependencies(kiln_linalg_tests kiln_least_device)
endif()
