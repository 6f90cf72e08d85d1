#version 450
// A thread spells one string into shared memory; the group then stores all of them as vectors.
#include "common.glsl"

layout(constant_id = 1) const uint LONGEST_STRING = 112;
layout(constant_id = 2) const uint ESCAPE = 255;
layout(push_constant) uniform Arguments
{
    uint strings;
};
BUFFER(0, restrict, uvec4, text);
BUFFER(1, restrict readonly, uint, codes);
BUFFER(2, restrict readonly, uint, code_offsets);
BUFFER(3, restrict readonly, uint, offsets);
BUFFER(4, restrict readonly, uvec2, symbols);
BUFFER(5, restrict readonly, uint, lengths);

shared uvec4 stage[THREADS * LONGEST_STRING / 16 + 2];
shared uvec2 near_symbols[256];
shared uint near_lengths[64];

uint byte_of(uint word, uint index)
{
    return word >> index % 4 * 8 & 0xFF;
}

// Stores each word that the string completes, then adds its last bytes to the next.
void spell(uint at, uint next, uint end)
{
    uint pending = 0;

    for (; next < end; next++) {
        const uint code = byte_of(codes[next / 4], next), shift = at % 4 * 8, word = at / 4;
        uvec2 symbol = near_symbols[code];
        uint length = byte_of(near_lengths[code / 4], code);

        if (code == ESCAPE) {
            next++;
            symbol = uvec2(byte_of(codes[next / 4], next), 0);
            length = 1;
        }

        const uvec2 spill = symbol >> 1 >> (31 - shift);
        const uint first = pending | symbol.x << shift, second = spill.x | symbol.y << shift;
        const uint filled = at % 4 + length;

        if (filled >= 4)
            stage[word / 4][word % 4] = first;
        if (filled >= 8)
            stage[(word + 1) / 4][(word + 1) % 4] = second;
        pending = filled >= 8 ? spill.y : filled >= 4 ? second : first;
        at += length;
    }
    barrier();
    atomicOr(stage[at / 16][at / 4 % 4], pending);
}

// The bytes of word @word that lie before byte @limit.
uint bytes_before(uint word, uint limit)
{
    return limit >= 4 * word + 4 ? ~0U : limit <= 4 * word ? 0 : (1U << limit % 4 * 8) - 1;
}

// The vectors at both ends are shared with other groups, and byte stores are optional in Vulkan.
void store_edges(uint start, uint end)
{
    const uint vector = (THREAD < 4 ? start : end) / 16, lane = THREAD % 4;
    const uint own = bytes_before(4 * vector + lane, end) & ~bytes_before(4 * vector + lane, start);

    if (THREAD >= 8 || own == 0 || (THREAD >= 4 && vector == start / 16))
        return;
    atomicAnd(text[vector][lane], ~own);
    atomicOr(text[vector][lane], stage[vector - start / 16][lane] & own);
}

void main()
{
    for (uint i = THREAD; i < 256; i += THREADS)
        near_symbols[i] = symbols[i];
    for (uint i = THREAD; i < 64; i += THREADS)
        near_lengths[i] = lengths[i];

    for (uint first = gl_WorkGroupID.x * THREADS; first < strings; first += ITEM_STRIDE) {
        const uint string = min(first + THREAD, strings);
        const uint start = offsets[first], end = offsets[min(first + THREADS, strings)];
        const uint at = offsets[string] - start / 16 * 16, code = code_offsets[string];
        const uint code_end = code_offsets[min(string + 1, strings)];

        if (THREAD == 0) // no string completes the last word
            stage[end / 16 - start / 16] = uvec4(0);
        barrier();
        spell(at, code, code_end);
        barrier();
        for (uint i = start / 16 + 1 + THREAD; i < end / 16; i += THREADS)
            text[i] = stage[i - start / 16];
        store_edges(start, end);
        barrier();
    }
}
