#version 450
#include "decode.glsl"

// Room for the table in shared memory, or 0 if it is too large.
layout(constant_id = 1) const uint ROOM = 0;
layout(push_constant) uniform Arguments
{
    uint count, entries;
};
BUFFER(1, restrict readonly, uvec2, codes);
BUFFER(2, restrict readonly, uint, table);

shared uint staged[ROOM + 1];

uvec2 look_up(uint pair)
{
    return ROOM > 0 ? uvec2(staged[pair & 0xFFFF], staged[pair >> 16])
                    : uvec2(table[pair & 0xFFFF], table[pair >> 16]);
}

void main()
{
    for (uint i = THREAD; ROOM > 0 && i < entries; i += THREADS)
        staged[i] = table[i];
    barrier();
    for (uint first = gl_WorkGroupID.x * THREADS * DEPTH + THREAD; first < count;
         first += ITEM_STRIDE * DEPTH) {
        uvec4 quads[DEPTH];

        FOR_UNROLLED (uint i = 0; i < DEPTH; i++) {
            const uvec2 code = codes[min(first + i * THREADS, count - 1)];

            quads[i] = uvec4(look_up(code.x), look_up(code.y));
        }
        store_quads(quads, first, count);
    }
}
