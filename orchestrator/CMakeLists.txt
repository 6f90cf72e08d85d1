# Each file in commands/ is one row of the command table.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/commands" commands/*.c)
list(TRANSFORM commands REPLACE "^(.*)\\.c$" "BC_COMMAND(\\1)")
list(JOIN commands "\n" commands)
file(CONFIGURE OUTPUT generated/commands.def CONTENT "${commands}\n")

benchctl_module(orchestrator EXCEPT main.c
  USES probes report PkgConfig::GIT2 PkgConfig::YAML ${CMAKE_DL_LIBS} "${ARCHIVE_LIBRARY}")
target_include_directories(orchestrator SYSTEM PRIVATE ${CURL_INCLUDE_DIRS}) # loaded at run time
target_include_directories(orchestrator PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_compile_definitions(orchestrator PUBLIC _GNU_SOURCE BC_VERSION="${PROJECT_VERSION}")

# The build tree has the layout of an installation, so the program finds its workers in both.
add_executable(benchctl main.c)
target_link_libraries(benchctl PRIVATE orchestrator)
set_target_properties(benchctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
install(TARGETS benchctl RUNTIME DESTINATION bin)
