# The copyright notices of others' code that goes out inside kiln's binaries.

# Installs the notices that Debian keeps for what every build compiles in, and for these packages.
function(kiln_install_notices destination)
  foreach(package libfmt-dev libxxhash-dev libopenblas-dev libvkfft-dev ${ARGN})
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${destination}
            RENAME ${package}.txt OPTIONAL)
  endforeach()
endfunction()
