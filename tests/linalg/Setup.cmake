# Stand-ins for cuBLAS and cuSOLVER beside the simulated driver, and the PCA example's tests.

find_library(KILN_LAPACKE_LIBRARY lapacke)

if(TARGET kiln_simulator AND TARGET kiln_library_cublas)
  kiln_add_stand_in(linalg cublas 13)
endif()
if(TARGET kiln_simulator AND TARGET kiln_library_cusolver AND KILN_LAPACKE_LIBRARY)
  kiln_add_stand_in(linalg cusolver 12 ${KILN_LAPACKE_LIBRARY})
endif()

if(TARGET pca)
  # The expected figures are scikit-learn's.
  foreach(device IN LISTS devices)
    string(REGEX MATCH "^[a-z]+" backend ${device})
    set(name pca_digits_${backend})
    kiln_add_test(${name} programs sh -c
      [[test -f "$2" && exec "$@" || echo "skipped: $2 is absent"]]
      sh $<TARGET_FILE:pca> ${KILN_TEST_DATA}/digits.npy 5)
    kiln_use_simulator(${name})
    # CLBlast would compile for longer than all the rest takes.
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT KILN_DEVICE=${device}
      KILN_DISABLE_LIBRARIES=clblast)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: "
      PASS_REGULAR_EXPRESSION
      "device: +${device} .*variances: +179\\.00693 163\\.71775 141\\.78844 101\\.10038 69\\.51317\n")
  endforeach()
endif()

# The tiled kernel, in the smallest groups.
if(TARGET kiln_backend_opencl)
  kiln_add_subset(opencl_small_tiles linalg Matmul.MultipliesIntegers* ${least_device})
  add_dependencies(kiln_linalg_tests kiln_least_device)
endif()
