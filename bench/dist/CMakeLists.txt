# kiln_bench_mpi, which `make bench-mpi` runs on two ranks.

add_executable(kiln_bench_mpi EXCLUDE_FROM_ALL race_ranks.cpp heat_by_hand.cpp)
target_link_libraries(kiln_bench_mpi PRIVATE kiln::dist fmt::fmt)
set_source_files_properties(heat_by_hand.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
