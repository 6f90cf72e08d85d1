/* N bytes go from buffer 0 to buffer 1. One of the two is pinned host memory. */
#include <string.h>

#include "families.h"

enum { FROM_HOST, TO_HOST };

static const char *describe(BcProblem *problem)
{
    problem->buffers[0] = bc_in(BC_U8, problem->dim[0]);
    problem->buffers[1] = bc_out(BC_U8, problem->dim[0]);
    problem->buffers[problem->workload->kind == TO_HOST].place = BC_ON_HOST;
    problem->bytes = (double)problem->dim[0];
    return NULL;
}

static bool check(BcProblem *problem)
{
    return !memcmp(problem->in[0], problem->out[1], problem->dim[0]) ||
           bc_wrong(problem, "the bytes that arrived are not those that were sent");
}

#define TRANSFER(direction)                                                                        \
    .revision = 1, .kind = (direction), .gpu_shapes = { "64Ki", "64Mi" },                          \
    .cpu_shapes = { "64Ki", "64Mi" }, .describe = describe, .check = check

const BcWorkload bc_transfer_workloads[] = {
    { .name = "transfer/host-to-device", TRANSFER(FROM_HOST) },
    { .name = "transfer/device-to-host", TRANSFER(TO_HOST) },
    { 0 },
};
