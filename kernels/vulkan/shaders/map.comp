#version 450
// Copy, or a + scale * b. Buffers are padded to whole vectors, so there is no tail.
#include "common.glsl"

layout(constant_id = 1) const uint INPUTS = 2;
layout(push_constant) uniform Arguments
{
    uint count;
    float scale;
};
BUFFER(0, restrict writeonly, vec4, result);
BUFFER(1, readonly, vec4, a);
BUFFER(2, readonly, vec4, b);

void main()
{
    for (uint i = FIRST_ITEM; i < (count + 3) / 4; i += ITEM_STRIDE)
        result[i] = INPUTS == 1 ? a[i] : a[i] + scale * b[i];
}
