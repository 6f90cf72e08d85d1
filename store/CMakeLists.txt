# Interned text compares by address, so every module that uses GLib must draw on this one pool.
add_library(intern STATIC intern.c)
target_link_libraries(intern PUBLIC PkgConfig::GLIB)
target_compile_definitions(intern PUBLIC
  g_intern_string=bc_intern_string g_intern_static_string=bc_intern_string)

benchctl_module(store EXCEPT intern.c USES intern PkgConfig::CJSON PkgConfig::SQLITE m)
