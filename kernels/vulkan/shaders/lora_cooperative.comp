#version 450
// A team is a subgroup.
#include "cooperative.glsl"
#include "lora.glsl"

#define TEAM gl_SubgroupID
#define FOR_TILES FOR_UNROLLED

Halves load_halves(Tile tile)
{
    Halves halves;

    if (tile.transposed)
        coopMatLoadNV(halves, staged, tile.at, tile.pitch, true);
    else
        coopMatLoadNV(halves, staged, tile.at, tile.pitch, false);
    return halves;
}

Sums load_tile(Tile tile)
{
    return Sums(load_halves(tile));
}

void store_tile(Tile tile, Sums sums)
{
    coopMatStoreNV(Halves(sums), staged, tile.at, tile.pitch, false);
}

void store_partial(uint at, uint pitch, Sums sums)
{
    coopMatStoreNV(sums, partial, at, pitch, false);
}

Sums multiply_add(Tile a, Tile b, Sums sums)
{
    return coopMatMulAddNV(load_halves(a), load_halves(b), sums);
}

#include "lora_passes.glsl"
