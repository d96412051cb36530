# The `algorithms` table, whose peer is NumPy.

target_sources(kiln_bench PRIVATE ${CMAKE_CURRENT_LIST_DIR}/numpy_peer.cpp
                                  ${CMAKE_CURRENT_LIST_DIR}/race_algorithms.cpp)
target_compile_definitions(kiln_bench PRIVATE
  KILN_NUMPY_PEER="${CMAKE_CURRENT_LIST_DIR}/numpy_peer.py")
