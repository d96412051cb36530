# What backends and libraries share as modules that kiln loads at run time.

# Makes lib/kiln/<name>.so from the sources in the folder <name>, with the exports of module.map.
function(kiln_add_module target name)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/module.map)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    # The expression keeps multi-configuration generators from adding a folder.
    LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/kiln>
    LINK_DEPENDS ${exports}
    INSTALL_RPATH_USE_LINK_PATH ON
    # Otherwise the built module gets an empty entry, which searches the working directory.
    BUILD_WITH_INSTALL_RPATH ON)
endfunction()
