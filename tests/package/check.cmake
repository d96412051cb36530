# Installs the build in BUILD, moves the prefix, and then builds and runs a program against it.

set(scratch ${BUILD}/package)
file(REMOVE_RECURSE ${scratch})
set(ENV{KILN_DEVICE} cpu)

function(run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} failed (${status}):\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_output text)
  string(FIND "${output}" "${text}" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "expected\n${text}\nin\n${output}")
  endif()
endfunction()

set(moved "${scratch}/moved prefix")
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/installed)
file(RENAME ${scratch}/installed ${moved})

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${scratch}/consumer -G ${GENERATOR}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${moved} -DHAS_DIST=${HAS_DIST})
run(${CMAKE_COMMAND} --build ${scratch}/consumer)
run(${scratch}/consumer/consumer)
expect_output("[[0.33333334 0.6666667  1.        ]\n [0.5        0.75       1.        ]]\n")
expect_output("add: shapes (2, 3) and (5,) do not broadcast")

if(HAS_DIST)
  # Without a launcher there is one rank, which needs no helper process and no network.
  run(${CMAKE_COMMAND} -E env OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self
      ${scratch}/consumer/dist_consumer)
  expect_output("45 on 1 rank")
  file(GLOB_RECURSE core ${moved}/libkiln.so)
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${core} RESOLVED_DEPENDENCIES_VAR needed)
  if(needed MATCHES "libmpi")
    message(FATAL_ERROR "the core links MPI: ${needed}")
  endif()
endif()

if(HAS_COMMAND)
  # Without its module a backend is off, which also shows that none came from the build folder.
  file(GLOB_RECURSE module ${moved}/opencl.so)
  file(REMOVE ${module})
  run(${moved}/bin/kiln info)
  expect_output("there is no opencl.so")
  expect_output("Default device: cpu")
endif()
