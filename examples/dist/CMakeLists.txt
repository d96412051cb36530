# Each program twice: for one device, and with a few lines changed, for MPI.

if(NOT TARGET kiln_dist)
  return()
endif()

foreach(name heat kmeans)
  add_executable(${name}_single ${name}_single.cpp)
  target_link_libraries(${name}_single PRIVATE kiln::kiln)
  add_executable(${name}_mpi ${name}_mpi.cpp)
  target_link_libraries(${name}_mpi PRIVATE kiln::dist)
endforeach()
