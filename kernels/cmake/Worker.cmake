# Each workloads/NAME.c without an underscore in its name is a family of workloads.
file(GLOB families CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/workloads"
     "${PROJECT_SOURCE_DIR}/workloads/*.c")
list(FILTER families EXCLUDE REGEX "_")
list(TRANSFORM families REPLACE "\\.c$" "")

set(declarations "")
foreach(family IN LISTS families)
  string(APPEND declarations "extern const BcWorkload bc_${family}_workloads[];\n"
                             "extern const BcKernel bc_${family}_kernels[];\n")
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/families.h" CONTENT [[
#pragma once
#include "driver/backend.h"
#ifdef __cplusplus
extern "C" {
#endif
/* Clang would copy an exported constant to the device, where the host's functions do not exist. */
#ifdef __HIP_DEVICE_COMPILE__
#pragma clang diagnostic ignored "-Wunused-const-variable"
#else
${declarations}#endif
#ifdef __cplusplus
}
#endif
]])

# Adds the program benchctl-NAME.
function(benchctl_worker name)
  add_executable(benchctl-${name} ${ARGN})
  target_link_libraries(benchctl-${name} PRIVATE benchctl::harness)
  set(folder "${CMAKE_BINARY_DIR}")
  if(NOT PROJECT_IS_TOP_LEVEL)
    string(APPEND folder /libexec/benchctl)
  endif()
  set_target_properties(benchctl-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${folder}")
  install(TARGETS benchctl-${name} DESTINATION libexec/benchctl)
endfunction()

# Adds a worker that runs each family for which FOLDER has a file of the same name.
function(benchctl_suite_worker name folder)
  set(rows "")
  foreach(family IN LISTS families)
    set(stem "${PROJECT_SOURCE_DIR}/${folder}/${family}")
    if(EXISTS "${stem}.c" OR EXISTS "${stem}.cu")
      string(APPEND rows "    { bc_${family}_workloads, bc_${family}_kernels },\n")
    endif()
  endforeach()
  set(table "${PROJECT_BINARY_DIR}/${name}_families.c")
  file(CONFIGURE OUTPUT "${table}" CONTENT
       "#include \"families.h\"\nconst BcFamily bc_families[] = {\n${rows}    { 0 },\n};\n")
  benchctl_worker(${name} "${table}" ${ARGN})
  target_link_libraries(benchctl-${name} PRIVATE benchctl_driver)
endfunction()
