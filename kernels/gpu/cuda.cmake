set(BENCHCTL_CUDA_ARCHITECTURES "80;89;90" CACHE STRING "Compute capabilities to build for")

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin
               REQUIRED)
endif()
# The targets are spelled out below, because older CMake releases do not know 90a.
set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CXX)
enable_language(CUDA)

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cu")
benchctl_suite_worker(cuda gpu ${sources})
set_target_properties(benchctl-cuda PROPERTIES CUDA_STANDARD 17)

set(flags -Xcompiler=-Wall)
if(BENCHCTL_WERROR)
  list(APPEND flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
foreach(architecture IN LISTS BENCHCTL_CUDA_ARCHITECTURES)
  string(REGEX REPLACE "^sm_" "" architecture "${architecture}")
  if(architecture MATCHES "^90a?$" AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(architecture 90a)
    target_compile_definitions(benchctl-cuda PRIVATE BC_HAVE_SM90A)
  endif()
  list(APPEND flags "-gencode=arch=compute_${architecture},code=sm_${architecture}")
endforeach()
target_compile_options(benchctl-cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")

# Each of NVIDIA's libraries that is installed adds its own rows.
foreach(peer cublas curand)
  find_library(${peer}_library ${peer} HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES}
               "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}/lib64" NO_CMAKE_SYSTEM_PATH)
  find_path(${peer}_headers ${peer}.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  if(${peer}_library AND ${peer}_headers)
    string(TOUPPER ${peer} macro)
    target_compile_definitions(benchctl-cuda PRIVATE BC_HAVE_${macro})
    target_link_libraries(benchctl-cuda PRIVATE ${${peer}_library})
  endif()
endforeach()
