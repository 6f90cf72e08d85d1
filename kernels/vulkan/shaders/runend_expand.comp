#version 450
// A group marks its tile's run ends in a bitmap. A value's run is the first plus the marks up to
// it.
#include "decode.glsl"

layout(push_constant) uniform Arguments
{
    uint count; // of quads
};
BUFFER(1, restrict readonly, uint, ends);
BUFFER(2, restrict readonly, uint, values);
BUFFER(3, restrict readonly, uint, first_runs);

const uint QUADS_EACH = 8, TILE = 32 * THREADS;

shared uint marks[THREADS], marks_through[THREADS];

void mark_ends(uint tile)
{
    const uint last = first_runs[tile + 1];

    marks[THREAD] = 0;
    barrier();
    for (uint run = first_runs[tile] + THREAD; run < last; run += THREADS) {
        const uint end = ends[run] - tile * TILE;

        if (end < TILE)
            atomicOr(marks[end / 32], 1U << end % 32);
    }
    barrier();

    uint total = bitCount(marks[THREAD]);
    for (uint step = 1; step < THREADS; step *= 2) {
        marks_through[THREAD] = total;
        barrier();
        total += THREAD >= step ? marks_through[THREAD - step] : 0;
        barrier();
    }
    marks_through[THREAD] = total;
    barrier();
}

void main()
{
    for (uint tile = gl_WorkGroupID.x; tile * (TILE / 4) < count; tile += gl_NumWorkGroups.x) {
        const uint first = first_runs[tile];
        uvec4 quads[DEPTH];

        mark_ends(tile);
        FOR_UNROLLED (uint i = 0; i < QUADS_EACH; i++) {
            const uint quad = i * THREADS + THREAD, later = marks[quad / 8] >> quad % 8 * 4;
            const uvec4 run =
                first + marks_through[quad / 8] - bitCount(uvec4(later) >> uvec4(1, 2, 3, 4));

            quads[i % DEPTH] = uvec4(values[run.x], values[run.y], values[run.z], values[run.w]);
            if (i % DEPTH == DEPTH - 1)
                store_quads(quads, tile * (TILE / 4) + quad - (DEPTH - 1) * THREADS, count);
        }
        barrier();
    }
}
