option(BENCHCTL_WERROR "Treat compiler warnings as errors" OFF)

set(BENCHCTL_WARNINGS -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes
    -Wmissing-prototypes -Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough)
if(BENCHCTL_WERROR)
  list(APPEND BENCHCTL_WARNINGS -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${BENCHCTL_WARNINGS}>")
