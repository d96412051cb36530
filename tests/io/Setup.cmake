# `make fuzz` builds the fuzzers apart. This is never built, and gives clang-tidy their flags.
file(GLOB fuzzers CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/*.cpp)
add_library(kiln_fuzzer_sources OBJECT EXCLUDE_FROM_ALL ${fuzzers})
target_link_libraries(kiln_fuzzer_sources PRIVATE kiln_test_settings)

set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/numpy_test.cpp PROPERTY COMPILE_DEFINITIONS
  KILN_VENV_PYTHON="${PROJECT_SOURCE_DIR}/build/venv/bin/python"
  KILN_NUMPY_PEER="${CMAKE_CURRENT_LIST_DIR}/numpy_peer.py")
