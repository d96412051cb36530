# Custom kernels, one program per file. Those that include png.hpp need stb.

find_path(KILN_STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb)
find_library(KILN_STB_LIBRARY stb)
if(KILN_STB_INCLUDE_DIR AND KILN_STB_LIBRARY)
  add_library(kiln_stb INTERFACE)
  target_include_directories(kiln_stb SYSTEM INTERFACE ${KILN_STB_INCLUDE_DIR})
  target_link_libraries(kiln_stb INTERFACE ${KILN_STB_LIBRARY})
else()
  message(NOTICE "kiln: skipping the examples that write PNG files, which need libstb-dev")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  file(STRINGS ${source} writes_png REGEX "#include \"png.hpp\"")
  if(writes_png AND NOT TARGET kiln_stb)
    continue()
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kiln::kiln $<$<BOOL:${writes_png}>:kiln_stb>)
  # kiln rounds each product, and the examples compare its results with their own exactly.
  target_compile_options(${name} PRIVATE -ffp-contract=off)
endforeach()
