#version 450
// Finds the run at the start of each tile, and after the last.
#include "common.glsl"

layout(push_constant) uniform Arguments
{
    uint tiles, tile_length, runs;
};
BUFFER(0, restrict writeonly, uint, first_runs);
BUFFER(1, restrict readonly, uint, ends);

void main()
{
    for (uint tile = FIRST_ITEM; tile <= tiles; tile += ITEM_STRIDE) {
        uint low = 0, high = runs - 1;

        while (low < high) {
            const uint middle = (low + high) / 2;

            if (ends[middle] > tile * tile_length)
                high = middle;
            else
                low = middle + 1;
        }
        first_runs[tile] = low;
    }
}
