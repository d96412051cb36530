# Vendor libraries: optional modules that kiln loads at run time, each the only user of its
# dependency. A folder's Module.cmake looks for that, and then calls kiln_add_module.

file(GLOB modules CONFIGURE_DEPENDS */Module.cmake)
foreach(module IN LISTS modules)
  include(${module})
endforeach()
