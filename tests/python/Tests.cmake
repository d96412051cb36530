# The pytest suite, in parts that ctest can run side by side.

function(kiln_add_python_test name label)
  list(TRANSFORM ARGN REPLACE "(.+)" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/\\1" OUTPUT_VARIABLE files)
  kiln_add_test(${name} ${label} ${Python_EXECUTABLE} -m pytest ${files})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endfunction()

find_package(Python REQUIRED COMPONENTS Interpreter)
file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}
     ${CMAKE_CURRENT_LIST_DIR}/*_test.py)
set(long_python_tests ${python_tests})
list(FILTER long_python_tests INCLUDE REGEX "_long_test\\.py$")
set(library_tests libraries_test.py torch_test.py)
list(REMOVE_ITEM python_tests ${long_python_tests} ${library_tests} devices_test.py)

kiln_add_python_test(python python ${python_tests})
kiln_add_python_test(python_libraries python ${library_tests})
kiln_add_python_test(python_long long ${long_python_tests})
# PyTorch cannot share a process with the simulator, whose libraries have the names of its own.
kiln_add_python_test(python_devices python devices_test.py)
kiln_use_simulator(python_devices)
