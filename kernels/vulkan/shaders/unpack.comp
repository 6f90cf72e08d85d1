#version 450
// Unpacks integers. If CHAINED, a program gives their width and the steps that follow.
#include "decode.glsl"

layout(constant_id = 1) const bool CHAINED = false;
layout(push_constant) uniform Arguments
{
    uint count, width; // quads, and bits
    float factor, inverse;
};
BUFFER(1, restrict readonly, uint, words);
BUFFER(2, restrict readonly, uvec2, program);
BUFFER(3, restrict readonly, uint, table);

// As in workloads/decode.h.
const uint STOP = 0, ADD = 2, LOOK_UP = 3, UNZIGZAG = 4;

// The low word of a 64-bit shift, by less than 32.
uint funnel(uint low, uint high, uint shift)
{
    return low >> shift | high << 1 << (31 - shift);
}

// Up to 16 bits wide, a quad lies in three words.
uvec4 narrow_quad(uint quad, uint bits)
{
    const uint word = quad / 8 * bits + quad % 8 * bits / 8, shift = quad * 4 * bits % 32;
    const uint low = funnel(words[word], words[word + 1], shift);
    const uint high = funnel(words[word + 1], words[word + 2], shift);
    const uint rest = low >> bits >> bits | high << (32 - 2 * bits);

    return uvec4(low, low >> bits, rest, rest >> bits);
}

uvec4 wide_quad(uint quad, uint bits)
{
    const uvec4 position = (quad % 8 * 4 + uvec4(0, 1, 2, 3)) * bits;
    const uvec4 word = quad / 8 * bits + position / 32;
    uvec4 values;

    FOR_UNROLLED (uint i = 0; i < 4; i++)
        values[i] = funnel(words[word[i]], words[word[i] + 1], position[i] % 32);
    return values;
}

#define SET_QUADS(value)                                                                           \
    FOR_UNROLLED (uint i = 0; i < DEPTH; i++) {                                                    \
        quads[i] = value;                                                                          \
    }

void apply(uvec2 step, inout uvec4 quads[DEPTH])
{
    if (step.x == ADD) {
        SET_QUADS(quads[i] + step.y)
    } else if (step.x == LOOK_UP) {
        SET_QUADS(uvec4(table[quads[i].x], table[quads[i].y], table[quads[i].z], table[quads[i].w]))
    } else if (step.x == UNZIGZAG) {
        SET_QUADS(quads[i] >> 1 ^ -(quads[i] & 1))
    } else {
        SET_QUADS(to_decimal(quads[i], factor, inverse))
    }
}

void main()
{
    const uint bits = CHAINED ? program[0].y : width, mask = ~0U >> (32 - bits);

    for (uint first = gl_WorkGroupID.x * THREADS * DEPTH + THREAD; first < count;
         first += ITEM_STRIDE * DEPTH) {
        uvec4 quads[DEPTH];

        if (bits <= 16) {
            SET_QUADS(narrow_quad(min(first + i * THREADS, count - 1), bits) & mask)
        } else {
            SET_QUADS(wide_quad(min(first + i * THREADS, count - 1), bits) & mask)
        }
        for (uint step = 1; CHAINED && program[step].x != STOP; step++)
            apply(program[step], quads);
        store_quads(quads, first, count);
    }
}
