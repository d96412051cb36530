# Installs a package that find_package(kiln) finds wherever its prefix is moved.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)

install(TARGETS kiln EXPORT kiln)
install(DIRECTORY include/kiln TYPE INCLUDE)

install(EXPORT kiln NAMESPACE kiln:: FILE kilnTargets.cmake DESTINATION ${package_folder})
if(TARGET kiln_dist)
  install(TARGETS kiln_dist EXPORT kiln_dist)
  install(EXPORT kiln_dist NAMESPACE kiln:: FILE kilnDistTargets.cmake DESTINATION ${package_folder})
endif()
install(FILES cmake/kilnConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(kilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kilnConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
