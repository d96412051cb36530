# Installs a package that find_package(kiln) finds wherever its prefix is moved.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)

install(TARGETS kiln EXPORT kiln)
install(DIRECTORY include/kiln TYPE INCLUDE)

# Every dependency is private, so the exported target is the whole configuration.
install(EXPORT kiln NAMESPACE kiln:: FILE kilnConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(kilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kilnConfigVersion.cmake DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
