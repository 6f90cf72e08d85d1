#version 450
// A group decodes a chunk into shared memory, and patches it there.
#include "decode.glsl"

layout(constant_id = 1) const uint CHUNK_QUADS = 256;
layout(push_constant) uniform Arguments
{
    uint count; // of quads
    float factor, inverse;
};
BUFFER(1, restrict readonly, uvec4, digits);
BUFFER(2, restrict readonly, uint, starts);
BUFFER(3, restrict readonly, uint, places);
BUFFER(4, restrict readonly, uint, patches);

const uint EACH = CHUNK_QUADS / THREADS;

shared uvec4 staged[CHUNK_QUADS];

void main()
{
    for (uint chunk = gl_WorkGroupID.x; chunk * CHUNK_QUADS < count; chunk += gl_NumWorkGroups.x) {
        const uint first = chunk * CHUNK_QUADS + THREAD, end = starts[chunk + 1];
        uint next = starts[chunk] + THREAD;
        uvec4 quads[EACH];

        FOR_UNROLLED (uint i = 0; i < EACH; i++)
            quads[i] = digits[min(first + i * THREADS, count - 1)];
        FOR_UNROLLED (uint i = 0; i < EACH; i++)
            staged[THREAD + i * THREADS] = to_decimal(quads[i], factor, inverse);
        barrier();
        for (; next < end; next += THREADS)
            staged[places[next] / 4 % CHUNK_QUADS][places[next] % 4] = patches[next];
        barrier();
        FOR_UNROLLED (uint i = 0; i < EACH; i++) {
            if (first + i * THREADS < count)
                decoded[first + i * THREADS] = staged[THREAD + i * THREADS];
        }
    }
}
