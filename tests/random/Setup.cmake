# The reference runs plain loops over large arrays, so it is worth optimising.
file(GLOB reference random/eager_*.cpp random/numbers.cpp random/program.cpp)
set_source_files_properties(${reference} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

# Each device goes on from where the quick slice ends.
foreach(device IN LISTS devices)
  set(seeds 8:300)
  if(device STREQUAL cpu)
    set(seeds 250:10000)
  endif()
  string(REPLACE :0 "" name random_${device}_long)
  kiln_add_test(${name} long $<TARGET_FILE:kiln_random_tests> --gtest_filter=RandomPrograms.*)
  kiln_use_simulator(${name})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT KILN_TEST_DEVICES=${device} KILN_TEST_SEEDS=${seeds})
endforeach()
add_dependencies(kiln_long_tests kiln_random_tests)

# Whole suites again, with every result and temporary at a guard page.
foreach(folder algorithms indexing linalg records sampling statistics trace)
  add_dependencies(kiln_long_tests kiln_${folder}_tests)
  foreach(guard before after)
    kiln_add_test(${folder}_guard_${guard} long $<TARGET_FILE:kiln_${folder}_tests> --gtest_brief=1)
    set_property(TEST ${folder}_guard_${guard} APPEND PROPERTY ENVIRONMENT
      KILN_TEST_DEVICES=cpu KILN_TEST_GUARD=${guard})
  endforeach()
endforeach()
