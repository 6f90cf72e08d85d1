/* What else a reviewer should know: how the environment differs, and why rows have no baseline. */
#pragma once

#include "report/analysis/compare.h"

/* Fills in the differences and the notes of a comparison whose rows are there. */
void bc_add_remarks(const BcCompareInput *input, BcComparison *comparison);
