/* The decoders whose inputs and outputs do not line up, each in a file of its own. */
#pragma once

#include "gpu/gpu.cuh"

#include "workloads/decode.h"

const char *bc_runend_prepare(BcJob *job);
void bc_runend_launch(const BcJob *job);
void bc_fsst_launch(const BcJob *job);
