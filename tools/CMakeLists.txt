# The kiln command.

find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(NOTICE "kiln: the kiln command is off, as CLI11 was not found")
  return()
endif()

add_executable(kiln_command checks.cpp kiln.cpp report.cpp)
target_link_libraries(kiln_command PRIVATE kiln::kiln CLI11::CLI11 fmt::fmt Threads::Threads)
target_compile_definitions(kiln_command PRIVATE KILN_VERSION="${PROJECT_VERSION}"
  KILN_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
# CLI11 takes several times longer to compile with optimisation, and nothing here is hot.
target_compile_options(kiln_command PRIVATE -O0)

file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln INSTALL_RPATH $ORIGIN/${to_library})
if(KILN_INSTALL)
  install(TARGETS kiln_command)
endif()
