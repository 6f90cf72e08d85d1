/* What benchctl knows about the command lines of benchmark harnesses. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The names that `harness` takes, ended by NULL. Free the array alone, with g_free. */
const char **bc_harness_names(void);
