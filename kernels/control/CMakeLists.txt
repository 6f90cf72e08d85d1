set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS controls.ptx)
file(READ controls.ptx bytes HEX)
string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
file(CONFIGURE OUTPUT ptx.c CONTENT "const char bc_controls_ptx[] = { ${bytes} 0 };\n")

benchctl_worker(control control.c "${CMAKE_CURRENT_BINARY_DIR}/ptx.c")
