# The drivers are loaded at run time, so the table builds without their headers.
target_sources(kiln_bench PRIVATE ${CMAKE_CURRENT_LIST_DIR}/native.cpp
               ${CMAKE_CURRENT_LIST_DIR}/race_memory.cpp)
target_link_libraries(kiln_bench PRIVATE ${CMAKE_DL_LIBS})
