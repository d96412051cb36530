# Has cpack make one Debian package of all that cmake --install installs.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kiln authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The C++20 library with its headers, backends and library modules, and the kiln command.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebDependencies.cmake)

# shlibs tells a package that is built against this one what to depend on.
set(control ${PROJECT_BINARY_DIR}/deb)
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT ${control}/shlibs CONTENT [[
libkiln ${kiln_soversion} kiln (>= ${PROJECT_VERSION})
libkiln_dist ${kiln_soversion} kiln (>= ${PROJECT_VERSION})
]])
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/shlibs)
set(CPACK_KILN_SHLIBS ${control}/shlibs)

include(CPack)
