# Tests of whole programs: the examples, the command, the benchmark, the package and the scripts.

if(TARGET kmeans)
  add_dependencies(kiln_examples_tests kmeans perceptron)
  if(TARGET kiln_png)
    add_dependencies(kiln_examples_tests edges vortex_street)
    target_link_libraries(kiln_examples_tests PRIVATE kiln_png)
  else()
    set_source_files_properties(examples/pictures_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
  endif()
  # Relative, so that the two can be moved together.
  target_compile_definitions(kiln_examples_tests PRIVATE
    KILN_EXAMPLES="$<PATH:RELATIVE_PATH,$<TARGET_FILE_DIR:kmeans>,$<TARGET_FILE_DIR:kiln_examples_tests>>")

  # The expected figures are scikit-learn's.
  kiln_add_digits_tests(kmeans 10
    "inertia: +1167859\\.384\nsizes: +179 120 89 178 163 370 181 199 164 154\n")
endif()

if(TARGET kiln_command)
  add_dependencies(kiln_tools_tests kiln_command)
  target_compile_definitions(kiln_tools_tests PRIVATE KILN_COMMAND="$<TARGET_FILE:kiln_command>")
endif()

if(TARGET kiln_bench)
  # It fails if its racers disagree; the times mean nothing at this size.
  kiln_add_test(bench programs $<TARGET_FILE:kiln_bench> --shrink=256 --repeats=1 --pause=0
                --skip=compilers)
endif()

kiln_add_test(package programs ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
  -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
  -DHAS_DIST=$<TARGET_EXISTS:kiln_dist>
  -DHAS_COMMAND=$<TARGET_EXISTS:kiln_command> -P ${CMAKE_CURRENT_SOURCE_DIR}/package/check.cmake)
# The test builds this itself; the target tells editors and clang-tidy its flags.
add_library(kiln_consumer OBJECT EXCLUDE_FROM_ALL package/consumer.cpp)
target_link_libraries(kiln_consumer PRIVATE kiln::kiln)

find_program(KILN_PYTHON python3)
if(KILN_PYTHON)
  kiln_add_test(scripts programs ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/check_layers_test.py)
  kiln_add_test(gpu_check programs ${CMAKE_COMMAND} -E env
                PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts:${PROJECT_SOURCE_DIR}/bench
                ${KILN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/scripts/gpu_check_test.py)
endif()
