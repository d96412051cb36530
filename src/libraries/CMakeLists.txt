# Vendor libraries: optional modules that kiln loads at run time, each the only user of its
# dependency. A folder's Module.cmake looks for that, and then calls kiln_add_library_module.

# Makes the target kiln_library_<name> from the sources in the folder <name>.
function(kiln_add_library_module name)
  set(target kiln_library_${name})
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
    LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib/kiln>
    LINK_DEPENDS ${exports}
    INSTALL_RPATH_USE_LINK_PATH ON
    BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kiln)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */Module.cmake)
foreach(module IN LISTS modules)
  include(${module})
endforeach()
