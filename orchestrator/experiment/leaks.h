/* Finding the ways in which a side would run code that is not its own. */
#pragma once

#include "orchestrator/experiment/isolation.h"

/* See bc_side_check. */
bool bc_check_isolation(const BcPlaces *places, const BcBench *bench, bool has_run, GError **error);
