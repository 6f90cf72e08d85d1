#version 450
// C = A B^T. A group of 256 threads takes a 64 x 64 tile, and each thread 4 x 4 of it.
#include "common.glsl"

layout(push_constant) uniform Arguments
{
    uint m, n, k_vectors, c_pitch;
};
layout(binding = 0) readonly buffer A
{
    vec4 a[];
};
layout(binding = 1) readonly buffer B
{
    vec4 b[];
};
layout(binding = 2) writeonly buffer C
{
    float c[];
};

shared vec4 a_tile[4][64], b_tile[4][64];

void multiply_tile(uint top, uint left)
{
    const uint x = THREAD % 16, y = THREAD / 16, line = THREAD / 4, part = THREAD % 4;
    mat4 sums = mat4(0);

    for (uint k = part; k - part < k_vectors; k += 4) {
        const bool inside = k < k_vectors;

        a_tile[part][line] = inside && top + line < m ? a[(top + line) * k_vectors + k] : vec4(0);
        b_tile[part][line] = inside && left + line < n ? b[(left + line) * k_vectors + k] : vec4(0);
        barrier();
        for (uint p = 0; p < 4; p++)
            for (uint i = 0; i < 4; i++)
                for (uint j = 0; j < 4; j++)
                    sums[i][j] += dot(a_tile[p][y + 16 * i], b_tile[p][x + 16 * j]);
        barrier();
    }
    for (uint i = 0; i < 4; i++)
        for (uint j = 0; j < 4; j++)
            if (top + y + 16 * i < m && left + x + 16 * j < n)
                c[(top + y + 16 * i) * c_pitch + left + x + 16 * j] = sums[i][j];
}

void main()
{
    const uint across = (n + 63) / 64, tiles = (m + 63) / 64 * across;

    for (uint tile = gl_WorkGroupID.x; tile < tiles; tile += gl_NumWorkGroups.x)
        multiply_tile(tile / across * 64, tile % across * 64);
}
