#version 450
// Subgroups stand in two rows over a tile. K advances by 64, loaded a step ahead.
#include "cooperative.glsl"
#include "product.glsl"

const uint OCTETS = 8, PITCH = OCTETS + 1, LOADS = TILE * OCTETS / THREADS;
const uint DOWN = TILE / 32, ACROSS = TILE * 4 / THREADS; // matrices of a subgroup
const uint SUMS_PITCH = 4 * ACROSS + 1;

// A's part and B's. At the end, 16 rows of sums for each subgroup.
shared uvec4 staged[2 * TILE * PITCH];

uint line(uint operand, uint row)
{
    return (operand * TILE + row) * PITCH;
}

void fetch(uint top, uint left, uint first, out uvec4 from_a[LOADS], out uvec4 from_b[LOADS])
{
    const uint k = first + THREAD % OCTETS;

    FOR_UNROLLED (uint i = 0; i < LOADS; i++) {
        const uint row = (THREAD + i * THREADS) / OCTETS;

        from_a[i] = k < k_octets ? a[a_row(top + row) + k] : uvec4(0);
        from_b[i] = k < k_octets ? b[b_row(left + row) + k] : uvec4(0);
    }
}

// Only shared memory can tell which element of a cooperative matrix is which.
void take_staged(uint at, uint top, uint left, Scoring scoring)
{
    subgroupBarrier();
    FOR_UNROLLED (uint i = 0; i < ACROSS; i++) {
        const uint row = (gl_SubgroupInvocationID + 32 * i) / (2 * ACROSS);
        const uint octet = gl_SubgroupInvocationID % (2 * ACROSS);
        const uint from = at + row * SUMS_PITCH + 2 * octet;

        take(top + row, left + 8 * octet,
             Octet(uintBitsToFloat(staged[from]), uintBitsToFloat(staged[from + 1])), scoring);
    }
    subgroupBarrier();
}

void multiply_tile(uint top, uint left)
{
    const uint y = gl_SubgroupID % 2 * DOWN * 16, x = gl_SubgroupID / 2 * ACROSS * 16;
    uvec4 from_a[LOADS], from_b[LOADS];
    Sums sums[DOWN * ACROSS];

    FOR_UNROLLED (uint i = 0; i < DOWN * ACROSS; i++)
        sums[i] = Sums(0.0);
    fetch(top, left, 0, from_a, from_b);
    for (uint first = 0; first < k_octets; first += OCTETS) {
        barrier();
        FOR_UNROLLED (uint i = 0; i < LOADS; i++) {
            const uint row = (THREAD + i * THREADS) / OCTETS;

            staged[line(0, row) + THREAD % OCTETS] = from_a[i];
            staged[line(1, row) + THREAD % OCTETS] = from_b[i];
        }
        fetch(top, left, first + OCTETS, from_a, from_b);
        barrier();
        FOR_UNROLLED (uint k = 0; k < OCTETS; k += 2) {
            Halves down[DOWN], across;

            FOR_UNROLLED (uint i = 0; i < DOWN; i++)
                coopMatLoadNV(down[i], staged, line(0, y + 16 * i) + k, PITCH, false);
            FOR_UNROLLED (uint j = 0; j < ACROSS; j++) {
                coopMatLoadNV(across, staged, line(1, x + 16 * j) + k, PITCH, true);
                FOR_UNROLLED (uint i = 0; i < DOWN; i++)
                    sums[i * ACROSS + j] = coopMatMulAddNV(down[i], across, sums[i * ACROSS + j]);
            }
        }
    }

    const uint at = gl_SubgroupID * 16 * SUMS_PITCH;
    const Scoring scoring = scoring_from(left + x + gl_SubgroupInvocationID % (2 * ACROSS) * 8);

    barrier();
    FOR_UNROLLED (uint i = 0; i < DOWN; i++) {
        FOR_UNROLLED (uint j = 0; j < ACROSS; j++)
            coopMatStoreNV(sums[i * ACROSS + j], staged, at + 4 * j, SUMS_PITCH, false);
        take_staged(at, top + y + 16 * i, left + x, scoring);
    }
    barrier();
}
