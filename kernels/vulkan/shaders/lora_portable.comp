#version 450
// Each of a team's threads sums one octet of a tile.
#include "lora.glsl"

#define Sums Octet
#define TEAM (THREAD / 32)
#define FOR_TILES [[dont_unroll]] for

uint own_octet(uint at, uint pitch)
{
    return at + THREAD % 32 / 2 * pitch + THREAD % 2;
}

Sums load_tile(Tile tile)
{
    return widen(staged[own_octet(tile.at, tile.pitch)]);
}

void store_tile(Tile tile, Sums sums)
{
    staged[own_octet(tile.at, tile.pitch)] = narrow(sums);
}

void store_partial(uint at, uint pitch, Sums sums)
{
    partial[own_octet(at, pitch) + THREAD % 2] = floatBitsToUint(sums[0]);
    partial[own_octet(at, pitch) + THREAD % 2 + 1] = floatBitsToUint(sums[1]);
}

// At most one of the two is transposed.
Sums multiply_add(Tile a, Tile b, Sums sums)
{
    const uint row = THREAD % 32 / 2, side = THREAD % 2;

    FOR_TILES (uint k = 0; k < 2; k++) {
        const Octet along = widen(staged[a.at + row * a.pitch + k]);

        FOR_UNROLLED (uint i = 0; i < 8; i++) {
            if (b.transposed) {
                sums[i / 4][i % 4] +=
                    inner(along, widen(staged[b.at + (8 * side + i) * b.pitch + k]));
                continue;
            }

            const uint pair = staged[a.at + (8 * k + i) * a.pitch + row / 8][row / 2 % 4];
            const float factor =
                a.transposed ? unpackHalf2x16(pair >> row % 2 * 16).x : along[i / 4][i % 4];

            sums += factor * widen(staged[b.at + (8 * k + i) * b.pitch + side]);
        }
    }
    return sums;
}

#include "lora_passes.glsl"
