# Run by cpack on the staged files: sorts the libraries that they link by how much kiln needs them.
# CPack's own scan would make every optional module's library a hard dependency.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
find_program(shlibdeps dpkg-shlibdeps)
if(NOT shlibdeps)
  message(FATAL_ERROR "kiln: a .deb needs dpkg-shlibdeps; install dpkg-dev")
endif()

file(GLOB_RECURSE files RELATIVE ${CPACK_TEMPORARY_DIRECTORY} ${CPACK_TEMPORARY_DIRECTORY}/*)
set(arguments)
foreach(file IN LISTS files)
  set(path ${CPACK_TEMPORARY_DIRECTORY}/${file})
  if(IS_SYMLINK ${path})
    continue()
  elseif(file MATCHES "/(libkiln\\.so[.0-9]*|kiln/cpu\\.so|bin/kiln)$")
    list(APPEND arguments -dDepends ${path})
  elseif(file MATCHES "/kiln/[^/]+\\.so$")
    list(APPEND arguments -dRecommends ${path})
  elseif(file MATCHES "/libkiln_dist\\.so")
    list(APPEND arguments -dSuggests ${path})
  endif()
endforeach()

# It must run in a source package, of which an empty control file is enough.
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
# By this folder it knows the package's root, from which it resolves $ORIGIN.
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
execute_process(COMMAND ${shlibdeps} -O -xkiln -L${CPACK_KILN_SHLIBS} --warnings=0 ${arguments}
  WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY} OUTPUT_VARIABLE fields COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
foreach(field Depends Recommends Suggests)
  if(fields MATCHES "shlibs:${field}=([^\n]+)")
    string(TOUPPER ${field} field)
    set(CPACK_DEBIAN_PACKAGE_${field} ${CMAKE_MATCH_1})
  endif()
endforeach()
