if(NOT GLSLC OR NOT VULKAN_HEADERS)
  message(FATAL_ERROR "The Vulkan worker needs glslc and the Vulkan headers (libvulkan-dev)")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp)
file(GLOB shared CONFIGURE_DEPENDS shaders/*.glsl)
set(declarations "")
foreach(shader IN LISTS shaders)
  cmake_path(GET shader STEM name)
  add_custom_command(OUTPUT ${name}.inc DEPENDS "${shader}" ${shared} VERBATIM
    COMMAND "${GLSLC}" --target-env=vulkan1.2 -O -Werror -mfmt=c "${shader}" -o ${name}.inc)
  file(CONFIGURE OUTPUT ${name}_shader.c CONTENT [[
#include "vulkan/dispatch.h"
static const uint32_t code[] =
#include "${name}.inc"
;
const BcShader bc_${name}_shader = { code, sizeof code };
]])
  list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/${name}_shader.c" ${name}.inc)
  string(APPEND declarations "extern const BcShader bc_${name}_shader;\n")
endforeach()
file(CONFIGURE OUTPUT shaders.h CONTENT "${declarations}")

benchctl_suite_worker(vulkan vulkan ${sources})
target_include_directories(benchctl-vulkan PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(benchctl-vulkan SYSTEM PRIVATE "${VULKAN_HEADERS}")
