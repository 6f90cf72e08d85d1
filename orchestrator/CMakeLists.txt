# Each file in commands/ is one row of the command table.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/commands" commands/*.c)
list(TRANSFORM commands REPLACE "^(.*)\\.c$" "BC_COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT generated/commands.def CONTENT "${commands}\n")

benchctl_module(orchestrator EXCEPT main.c
  USES probes report PkgConfig::GIT2 PkgConfig::YAML ${CMAKE_DL_LIBS} "${ARCHIVE_LIBRARY}" z)
target_include_directories(orchestrator SYSTEM PRIVATE ${CURL_INCLUDE_DIRS}) # loaded at run time
target_include_directories(orchestrator PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_definitions(orchestrator PUBLIC _GNU_SOURCE BC_VERSION="${PROJECT_VERSION}")

# The static libarchive refers to the libraries of formats that are never used.
target_link_options(orchestrator INTERFACE LINKER:--gc-sections)

# `init` points a pipeline at the action of the GitHub repository that this was built from.
execute_process(COMMAND git remote get-url origin OUTPUT_VARIABLE origin ERROR_QUIET
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND git rev-parse HEAD OUTPUT_VARIABLE commit ERROR_QUIET
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REGEX REPLACE "\\.git$" "" origin "${origin}")
if(EXISTS "${PROJECT_SOURCE_DIR}/.git" AND origin MATCHES "[/@]github\\.com[:/]([^/]+/[^/]+)$")
  set(action "${CMAKE_MATCH_1}/workflows/action@${commit}")
endif()
set_source_files_properties(ci/starter.c PROPERTIES COMPILE_DEFINITIONS BC_ACTION="${action}")

# The build tree has the layout of an installation, so the program finds its workers in both.
add_executable(benchctl main.c)
target_link_libraries(benchctl PRIVATE orchestrator)
set_target_properties(benchctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS benchctl RUNTIME DESTINATION bin)
