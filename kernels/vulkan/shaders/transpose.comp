#version 450
// Tiles are taken along the shorter side, so that those which share cache lines run together.
#include "common.glsl"

layout(constant_id = 1) const uint TILE = 64;
layout(push_constant) uniform Arguments
{
    uint rows, columns, tiles;
};
BUFFER(0, restrict readonly, float, matrix);
BUFFER(1, restrict writeonly, float, transposed);

const uint EACH = TILE * TILE / THREADS, STEP = THREADS / TILE;

shared float staged[TILE * (TILE + 1)]; // the padding spreads a column over all banks

void main()
{
    const uint short_side = div_up(min(rows, columns), TILE), x = THREAD % TILE, y = THREAD / TILE;

    for (uint tile = gl_WorkGroupID.x; tile < tiles; tile += gl_NumWorkGroups.x) {
        const uint fast = tile % short_side * TILE, slow = tile / short_side * TILE;
        const uint top = rows <= columns ? fast : slow, left = rows <= columns ? slow : fast;
        float loaded[EACH];

        FOR_UNROLLED (uint i = 0; i < EACH; i++) {
            const uint row = min(top + y + i * STEP, rows - 1);

            loaded[i] = matrix[row * columns + min(left + x, columns - 1)];
        }
        FOR_UNROLLED (uint i = 0; i < EACH; i++)
            staged[(y + i * STEP) * (TILE + 1) + x] = loaded[i];
        barrier();
        FOR_UNROLLED (uint i = 0; i < EACH; i++) {
            const uint line = y + i * STEP;

            if (left + line < columns && top + x < rows)
                transposed[(left + line) * rows + top + x] = staged[x * (TILE + 1) + line];
        }
        barrier();
    }
}
