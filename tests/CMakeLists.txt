# Each file in unit/ is a GLib test program; test_units.py runs them with the other tests.
file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source ${units})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(unit-${name} "${source}")
  target_link_libraries(unit-${name} PRIVATE report)
endforeach()
target_link_libraries(unit-dense_checks PRIVATE benchctl_driver)

# Named and placed so that machines.py can put it on the library path as NVIDIA's.
add_library(nvidia-ml SHARED standins/nvml.c)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY standins)

add_executable(scripted-device standins/scripted_device.c)
target_link_libraries(scripted-device PRIVATE benchctl::harness)

add_subdirectory(fuzz)
