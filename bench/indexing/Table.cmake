# The `indexing` table.

target_sources(kiln_bench PRIVATE ${CMAKE_CURRENT_LIST_DIR}/race_indexing.cpp)
