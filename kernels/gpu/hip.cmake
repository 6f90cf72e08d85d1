set(BENCHCTL_HIP_ARCHITECTURES gfx90a CACHE STRING "AMD targets to build for")

# CMake's own HIP language does not find Debian's ROCm.
find_program(CMAKE_HIP_COMPILER hipcc PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin REQUIRED)
cmake_path(GET CMAKE_HIP_COMPILER PARENT_PATH hip_bin)
find_library(hip_runtime amdhip64 HINTS "${hip_bin}/../lib" PATHS /opt/rocm/lib REQUIRED)
enable_language(CXX)

list(TRANSFORM BENCHCTL_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE flags)
if(BENCHCTL_WERROR)
  list(APPEND flags -Werror)
endif()

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cu")
set(objects "")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  set(object "${PROJECT_BINARY_DIR}/hip_${stem}.o")
  add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d" VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd "${CMAKE_HIP_COMPILER}" -x hip -std=c++17 -O3
            -fPIC -Wall ${flags} "-I${PROJECT_SOURCE_DIR}"
            "-I${PROJECT_SOURCE_DIR}/harness" "-I${PROJECT_BINARY_DIR}"
            -MD -MF "${object}.d" -c "${source}" -o "${object}")
  list(APPEND objects "${object}")
endforeach()

benchctl_suite_worker(hip gpu ${objects})
set_target_properties(benchctl-hip PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(benchctl-hip PRIVATE "${hip_runtime}")
