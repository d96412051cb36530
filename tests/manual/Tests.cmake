# The manual's links, and its samples, which make one program of each kind.

file(GLOB manual_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md
     ${CMAKE_CURRENT_LIST_DIR}/*.py)
set(manual ${KILN_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/manual.py)
set(samples ${CMAKE_CURRENT_BINARY_DIR}/samples)

kiln_add_test(manual_links programs ${manual} links)
kiln_add_test(manual_checks programs ${KILN_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/manual_test.py)

function(kiln_write_samples kind file)
  add_custom_command(OUTPUT ${file} COMMAND ${manual} write ${kind} ${file}
                     DEPENDS ${manual_files} VERBATIM)
endfunction()

function(kiln_add_samples kind)
  kiln_write_samples(${kind} ${samples}_${kind}.cpp)
  add_executable(kiln_manual_${kind} ${samples}_${kind}.cpp)
  target_link_libraries(kiln_manual_${kind} PRIVATE ${ARGN})
  target_compile_options(kiln_manual_${kind} PRIVATE ${quick_to_compile} -Wno-unused)
endfunction()

function(kiln_run_samples kind)
  kiln_add_test(manual_${kind} programs ${manual} run ${kind} ${ARGN})
  set_property(TEST manual_${kind} APPEND PROPERTY ENVIRONMENT KILN_DEVICE=cpu)
endfunction()

kiln_add_samples(cpp kiln::kiln)
kiln_run_samples(cpp $<TARGET_FILE:kiln_manual_cpp>)

if(TARGET kiln_backend_opencl)
  kiln_add_samples(opencl kiln::kiln ${KILN_OPENCL_LIBRARY})
  target_include_directories(kiln_manual_opencl SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
  target_compile_definitions(kiln_manual_opencl PRIVATE CL_TARGET_OPENCL_VERSION=300)
  kiln_run_samples(opencl $<TARGET_FILE:kiln_manual_opencl>)
endif()

if(TARGET kiln_dist)
  kiln_add_samples(mpi kiln::dist)
  get_directory_property(launch DIRECTORY dist DEFINITION launch)
  get_directory_property(environment DIRECTORY dist DEFINITION environment)
  if(launch)
    kiln_run_samples(mpi ${launch} 2 $<TARGET_FILE:kiln_manual_mpi>)
    list(FILTER environment INCLUDE REGEX ^OMPI_)
    set_property(TEST manual_mpi APPEND PROPERTY ENVIRONMENT ${environment})
  endif()
endif()

# These need a GPU to run. The example's target shows that nvcc works.
if(TARGET cuda_kernel)
  kiln_write_samples(cuda ${samples}.cu)
  add_custom_target(kiln_manual_cuda ALL DEPENDS ${samples}.cu)
  kiln_add_test(manual_cuda programs ${KILN_NVCC} -std=c++20 -I${PROJECT_SOURCE_DIR}/include
                --ptx ${samples}.cu -o ${samples}.ptx)
endif()

if(KILN_BUILD_PYTHON)
  kiln_write_samples(python ${samples}.py)
  add_custom_target(kiln_manual_python ALL DEPENDS ${samples}.py)
  kiln_run_samples(python ${Python_EXECUTABLE} ${samples}.py)
  set_property(TEST manual_python APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
