#include "orchestrator/suite/harness.h"

const char **bc_harness_names(void)
{
    static const char *const names[] = { "google-benchmark", "none", NULL };

    return g_memdup2(names, sizeof names);
}
