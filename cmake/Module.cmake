# Makes the current folder a library named NAME, built from every C file below it.
#
# Headers are included as "NAME/file.h" through a link that only the targets which use the module
# can see, so an include that breaks the design's layering does not compile.
function(benchctl_module name)
  cmake_parse_arguments(PARSE_ARGV 1 MODULE "" "" "USES;EXCEPT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
  list(REMOVE_ITEM sources "" ${MODULE_EXCEPT})

  set(include_root "${CMAKE_CURRENT_BINARY_DIR}/include")
  file(MAKE_DIRECTORY "${include_root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${name}" SYMBOLIC)

  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${include_root}")
  target_link_libraries(${name} PUBLIC ${MODULE_USES})
endfunction()
