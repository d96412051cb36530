# Installs a package that find_package(kiln) and pkg-config find wherever its prefix is moved.

include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)

# Installs <name>.pc, whose paths start from the file's own folder.
function(kiln_install_pkg_config name library description requires)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/kiln.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install(TARGETS kiln EXPORT kiln)
install(TARGETS ${kiln_modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kiln)
install(DIRECTORY include/kiln TYPE INCLUDE)
install(EXPORT kiln NAMESPACE kiln:: FILE kilnTargets.cmake DESTINATION ${package_folder})
kiln_install_pkg_config(kiln kiln "${PROJECT_DESCRIPTION}" "")

if(TARGET kiln_dist)
  install(TARGETS kiln_dist EXPORT kiln_dist)
  install(EXPORT kiln_dist NAMESPACE kiln:: FILE kilnDistTargets.cmake DESTINATION ${package_folder})
  kiln_install_pkg_config(kiln-dist kiln_dist "kiln's arrays over MPI; compile with mpicxx"
                          "kiln = ${PROJECT_VERSION}")
endif()

# A program that was written for one release works with every later one.
write_basic_package_version_file(kilnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/kilnConfig.cmake ${PROJECT_BINARY_DIR}/kilnConfigVersion.cmake
        DESTINATION ${package_folder})

set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/kiln)
install(FILES LICENSE DESTINATION ${doc_folder})
kiln_install_notices(${doc_folder}/notices libcli11-dev)
