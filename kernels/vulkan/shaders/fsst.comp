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

shared uint stage[THREADS * LONGEST_STRING / 4 + 8];
shared uvec2 near_symbols[257];
shared uint near_lengths[257];

uint byte_of(uint word, uint index)
{
    return word >> index % 4 * 8 & 0xFF;
}

// Stores each word that the string completes, then adds its last bytes to the next.
void spell(uint at, uint next, uint end)
{
    uint pending = 0;
    bool is_literal = false;

    // No branches: an escape is a symbol of no length, and makes the next code stand for itself.
    for (; next < end; next++) {
        const uint code = byte_of(codes[next / 4], next), shift = at % 4 * 8, word = at / 4;
        const uint entry = is_literal ? 256 : code;
        const uvec2 symbol = near_symbols[entry] | uvec2(is_literal ? code : 0, 0);
        const uint length = near_lengths[entry];
        const uvec2 spill = symbol >> 1 >> (31 - shift);
        const uint first = pending | symbol.x << shift, second = spill.x | symbol.y << shift;
        const uint filled = at % 4 + length;

        if (filled >= 4)
            stage[word] = first;
        if (filled >= 8)
            stage[word + 1] = second;
        pending = filled >= 8 ? spill.y : filled >= 4 ? second : first;
        at += length;
        is_literal = entry == ESCAPE;
    }
    barrier();
    atomicOr(stage[at / 4], pending);
}

uvec4 staged_vector(uint i)
{
    return uvec4(stage[4 * i], stage[4 * i + 1], stage[4 * i + 2], stage[4 * i + 3]);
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
    atomicOr(text[vector][lane], stage[4 * (vector - start / 16) + lane] & own);
}

void main()
{
    for (uint i = THREAD; i <= 256; i += THREADS) {
        const bool is_symbol = i != ESCAPE && i < 256;

        near_symbols[i] = is_symbol ? symbols[i] : uvec2(0);
        near_lengths[i] = is_symbol ? byte_of(lengths[i / 4], i) : i / 256;
    }
    for (uint first = gl_WorkGroupID.x * THREADS; first < strings; first += ITEM_STRIDE) {
        const uint string = min(first + THREAD, strings);
        const uint start = offsets[first], end = offsets[min(first + THREADS, strings)];
        const uint at = offsets[string] - start / 16 * 16, code = code_offsets[string];
        const uint code_end = code_offsets[min(string + 1, strings)];

        if (THREAD == 0) // no string completes the last word
            stage[end / 4 - start / 16 * 4] = 0;
        barrier();
        spell(at, code, code_end);
        barrier();
        for (uint i = start / 16 + 1 + THREAD; i < end / 16; i += THREADS)
            text[i] = staged_vector(i - start / 16);
        store_edges(start, end);
        barrier();
    }
}
