# Lays out a wheel: the Python package, and in kiln/lib all that it needs to compute on the CPU.

include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)

# LLVM's shared library is 130 MB, and brings Z3 and ICU; the backend needs a third of it.
function(kiln_link_llvm_statically)
  execute_process(COMMAND ${KILN_LLVM_CONFIG} --link-static --libfiles orcjit native passes irreader
                  OUTPUT_VARIABLE archives RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    message(NOTICE "kiln: LLVM has no static libraries, so the wheel will need the shared one")
    return()
  endif()
  execute_process(COMMAND ${KILN_LLVM_CONFIG} --link-static --system-libs OUTPUT_VARIABLE needs)
  # llvm-19-dev does not bring libzstd-dev, which has the name without a number.
  string(REPLACE -lzstd -l:libzstd.so.1 needs "${needs}")
  separate_arguments(llvm UNIX_COMMAND
    "${archives} -Wl,--push-state,--as-needed ${needs} -Wl,--pop-state")
  get_target_property(libraries kiln_backend_cpu LINK_LIBRARIES)
  list(REMOVE_ITEM libraries ${KILN_LLVM_LIBRARY})
  set_property(TARGET kiln_backend_cpu PROPERTY LINK_LIBRARIES ${llvm} ${libraries})
  target_link_options(kiln_backend_cpu PRIVATE LINKER:--gc-sections,--no-undefined)
endfunction()

if(TARGET kiln_backend_cpu)
  kiln_link_llvm_statically()
endif()

# A wheel cannot hold links, so the library's file takes the name under which it is loaded.
set_target_properties(kiln PROPERTIES VERSION ${kiln_soversion} INSTALL_RPATH $ORIGIN)
set_target_properties(kiln_python_core PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_property(TARGET ${kiln_modules} PROPERTY INSTALL_RPATH $ORIGIN/..)
if(TARGET kiln_library_openblas)
  # The older kind of search path is inherited, which lets libgfortran find libquadmath.
  target_link_options(kiln_library_openblas PRIVATE LINKER:--disable-new-dtags)
endif()

install(TARGETS kiln LIBRARY DESTINATION kiln/lib NAMELINK_SKIP)
install(TARGETS ${kiln_modules} LIBRARY DESTINATION kiln/lib/kiln)
install(TARGETS kiln_python_core LIBRARY DESTINATION kiln)
install(DIRECTORY ${PROJECT_BINARY_DIR}/python/kiln DESTINATION . FILES_MATCHING
        PATTERN *.py PATTERN *.pyi PATTERN py.typed PATTERN __pycache__ EXCLUDE)

# FFTW is under the GPL, and OpenCL's loader belongs with the drivers, so the machine supplies those.
# It also supplies what Python itself needs, such as OpenSSL, which an old copy must not displace.
install(CODE [[
  set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/kiln/lib")
  file(GLOB modules "$<TARGET_FILE_DIR:kiln>/kiln/*.so")
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES "$<TARGET_FILE:kiln>" MODULES ${modules}
       PRE_INCLUDE_REGEXES "^lib(fmt|zip|sleef|gfortran|quadmath)\\.so" PRE_EXCLUDE_REGEXES .
       RESOLVED_DEPENDENCIES_VAR carried)
  foreach(library IN LISTS carried)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH "${library}" contents)
    file(COPY_FILE "${contents}" "${folder}/${name}")
  endforeach()
]])
kiln_install_notices(${SKBUILD_METADATA_DIR}/licenses llvm-19-dev libsleef-dev libzip-dev libgfortran5)
