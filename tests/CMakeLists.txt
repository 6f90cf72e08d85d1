# Each file in unit/ is a GLib test program; test_units.py runs them with the other tests.
file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source ${units})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(unit-${name} "${source}")
  target_link_libraries(unit-${name} PRIVATE report)
endforeach()
