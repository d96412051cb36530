# One program per file. Those that include png.hpp need stb.

find_path(KILN_STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb)
find_library(KILN_STB_LIBRARY stb)
if(KILN_STB_INCLUDE_DIR AND KILN_STB_LIBRARY)
  add_library(kiln_png INTERFACE)
  target_include_directories(kiln_png INTERFACE .)
  target_include_directories(kiln_png SYSTEM INTERFACE ${KILN_STB_INCLUDE_DIR})
  target_link_libraries(kiln_png INTERFACE ${KILN_STB_LIBRARY})
else()
  message(NOTICE "kiln: skipping the examples that write PNG files, which need libstb-dev")
endif()

# Makes a program of each .cpp file in the calling folder.
function(kiln_add_examples)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} uses_png REGEX "#include \"png.hpp\"")
    if(uses_png AND NOT TARGET kiln_png)
      continue()
    endif()
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE kiln::kiln $<$<BOOL:${uses_png}>:kiln_png>)
  endforeach()
endfunction()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
kiln_add_examples()

# Those in folders need more than kiln.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
