/* What Vulkan kernels share. The build compiles shaders/NAME.comp into bc_NAME_shader. */
#pragma once

#include "families.h"

enum { BC_MAX_BINDINGS = 8, BC_MAX_CONSTANTS = 4, BC_MAX_ARGUMENTS = 16 };

typedef struct {
    const uint32_t *code;
    size_t bytes;
} BcShader;

#include "shaders.h"

typedef struct {
    const BcShader *shader;
    uint32_t groups;
    uint32_t threads;                     /* specialisation constant 0 */
    uint32_t constants[BC_MAX_CONSTANTS]; /* specialisation constants 1 and up */
    void *buffers[BC_MAX_BINDINGS];       /* bindings 0 and up; NULL if unused */
    uint32_t arguments[BC_MAX_ARGUMENTS]; /* push constants */
    bool overlaps_next;                   /* the next dispatch need not wait for this one */
} BcDispatch;

/* Each of these waits for the ones recorded before it. */
void bc_vulkan_dispatch(const BcJob *job, const BcDispatch *dispatch);
void bc_vulkan_launch_copy(const BcJob *job); /* of buffer 0 to buffer 1 */

/* A float as an argument. */
uint32_t bc_vulkan_float(float value);

/* Groups for @items at @per_group each, or fewer if the job or the device sets a limit. */
uint32_t bc_vulkan_groups(const BcJob *job, size_t items, size_t per_group);

/* For a kernel's `unsupported`. The others include the first. */
const char *bc_vulkan_too_small(const BcJob *job);
const char *bc_vulkan_lacks_subgroup_sums(const BcJob *job);
const char *bc_vulkan_lacks_matrices(const BcJob *job);

bool bc_vulkan_can_bind(const BcJob *job, size_t bytes);

/* The rest of a row, for the two paths of a matrix product. */
#define BC_PORTABLE(refusal, function)                                                             \
    .path = "portable", .unsupported = (refusal), .launch = (function)
#define BC_COOPERATIVE(refusal, function)                                                          \
    .path = "cooperative matrices", .unsupported = (refusal), .launch = (function)

/* For shaders that stride over their items, and so run with any number of groups. */
extern const BcSweep bc_any_groups;
