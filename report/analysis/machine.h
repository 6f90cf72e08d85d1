/* What controls and readings say about the machine that a commit was measured on. */
#pragma once

#include "report/analysis/compare.h"

/*
 * Where a card's controls slowed beyond their own noise, and by about as much as a row did, the row
 * is marked, and blames nobody until an alternation has judged it. So does one whose CPU was
 * shared.
 */
void bc_weigh_machine(const BcCompareInput *input, BcComparison *comparison);
