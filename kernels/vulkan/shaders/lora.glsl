// LoRA's products. Each pairs a wide matrix (tokens by features) with a thin one (tokens by rank)
// or with weights (rank by features):
//
//   DOWN      thin = s wide weights^T
//   UP        wide = thin weights
//   GRADIENT  like the weights: thin^T wide
//
// A group holds a part of each in shared memory, where teams of 32 threads multiply 16 x 16 tiles.
// The shader that includes this says how.
#include "common.glsl"
#include "octet.glsl"

const uint DOWN = 1, UP = 2, GRADIENT = 4, FORWARD = 8, LOSS = 16; // as in vulkan/lora.c

layout(constant_id = 1) const uint WORK = 0;
layout(constant_id = 2) const uint RANK_TILES = 1;
layout(push_constant) uniform Arguments
{
    uint tokens, rank, octets, out_octets, chunk;
    float scale;
};
BUFFER(0, readonly, uvec4, wide);
BUFFER(1, readonly, uvec4, weights);
BUFFER(2, restrict, uvec4, thin);
BUFFER(3, writeonly, uvec4, wide_result);
// Forward only.
BUFFER(4, readonly, uvec4, up_weights);
BUFFER(5, readonly, uvec4, base);
BUFFER(6, readonly, uvec4, target);
// Backward only: partial sums.
BUFFER(7, writeonly, uvec4, partial);

const uint TEAMS = 8, TOKENS = 32, RANK_OCTETS = 2 * RANK_TILES, OCTETS = 32 / RANK_TILES;
const uint PITCH = OCTETS + 1, THIN_PITCH = RANK_OCTETS + 1, LOADS = 4 / RANK_TILES;
const uint WIDE_AT = 0, WEIGHTS_AT = TOKENS * PITCH, THIN_AT = WEIGHTS_AT + 16 * RANK_TILES * PITCH;

shared uvec4 staged[THIN_AT + TOKENS * THIN_PITCH];

// 16 x 16 halves in shared memory.
struct Tile {
    uint at, pitch;
    bool transposed;
};
