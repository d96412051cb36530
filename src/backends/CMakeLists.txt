# The backends: modules that kiln loads at run time, each the only user of its dependency.

# LLVM's own CMake package is slow, and wants the development files of all that LLVM links.
find_program(KILN_LLVM_CONFIG NAMES llvm-config-19 llvm-config DOC "llvm-config of LLVM 19")
if(KILN_LLVM_CONFIG)
  execute_process(COMMAND ${KILN_LLVM_CONFIG} --version --includedir --libdir
    OUTPUT_VARIABLE llvm_facts OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(llvm_facts MATCHES "^19\\.[^\n]*\n([^\n]+)\n([^\n]+)$")
    set(llvm_includes ${CMAKE_MATCH_1})
    set(llvm_libraries ${CMAKE_MATCH_2})
    find_path(KILN_LLVM_INCLUDE_DIR llvm-c/LLJIT.h PATHS ${llvm_includes} NO_DEFAULT_PATH)
    find_library(KILN_LLVM_LIBRARY NAMES LLVM-19 LLVM PATHS ${llvm_libraries} NO_DEFAULT_PATH)
  else()
    # Look again next time, when the right version may have been installed.
    unset(KILN_LLVM_CONFIG CACHE)
  endif()
endif()
find_library(KILN_SLEEF_LIBRARY sleef)

if(KILN_LLVM_INCLUDE_DIR AND KILN_LLVM_LIBRARY AND KILN_SLEEF_LIBRARY)
  # Debian's LLVM folder has only a -dev package's links, which an installed kiln must not search.
  file(REAL_PATH ${KILN_LLVM_LIBRARY} KILN_LLVM_LIBRARY)
  kiln_add_module(kiln_backend_cpu cpu)
  target_include_directories(kiln_backend_cpu SYSTEM PRIVATE ${KILN_LLVM_INCLUDE_DIR})
  if(KILN_SANITIZE AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # That check reads the bytes before a function, and a kernel may start its page.
    target_compile_options(kiln_backend_cpu PRIVATE -fno-sanitize=function)
  endif()
  # Only generated code calls SLEEF and libm, so the linker must be told to keep them.
  target_link_libraries(kiln_backend_cpu PRIVATE ${KILN_LLVM_LIBRARY}
    -Wl,--push-state,--no-as-needed ${KILN_SLEEF_LIBRARY} -Wl,-lm,--pop-state)
else()
  message(NOTICE "kiln: skipping the cpu backend, which needs llvm-19-dev and libsleef-dev")
endif()

find_path(KILN_OPENCL_INCLUDE_DIR CL/cl.h)
find_library(KILN_OPENCL_LIBRARY OpenCL)

if(KILN_OPENCL_INCLUDE_DIR AND KILN_OPENCL_LIBRARY)
  kiln_add_module(kiln_backend_opencl opencl)
  target_include_directories(kiln_backend_opencl SYSTEM PRIVATE ${KILN_OPENCL_INCLUDE_DIR})
  target_link_libraries(kiln_backend_opencl PRIVATE ${KILN_OPENCL_LIBRARY})
else()
  message(NOTICE "kiln: skipping the opencl backend, which needs ocl-icd-opencl-dev")
endif()

# The driver and NVRTC are loaded at run time, so their headers are all that the build needs.
find_program(KILN_NVCC nvcc DOC "Shows where the CUDA toolkit is; it is never run")
if(KILN_NVCC)
  file(REAL_PATH ${KILN_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH toolkit_programs)
  cmake_path(GET toolkit_programs PARENT_PATH toolkit)
endif()
find_path(KILN_CUDA_INCLUDE_DIR cudaTypedefs.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${toolkit}
  PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
if(KILN_CUDA_INCLUDE_DIR AND EXISTS ${KILN_CUDA_INCLUDE_DIR}/nvrtc.h)
  file(STRINGS ${KILN_CUDA_INCLUDE_DIR}/cudaTypedefs.h has_cuda_12
    REGEX PFN_cuGetProcAddress_v12000)
endif()

if(has_cuda_12)
  kiln_add_module(kiln_backend_cuda cuda)
  target_include_directories(kiln_backend_cuda SYSTEM PRIVATE ${KILN_CUDA_INCLUDE_DIR})
else()
  message(NOTICE "kiln: skipping the cuda backend, which needs the headers of CUDA 12 or newer")
endif()
