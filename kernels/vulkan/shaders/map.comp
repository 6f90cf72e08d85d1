#version 450
// Copy, or a + scale * b. Buffers are padded to whole vectors, so there is no tail.
#include "common.glsl"

layout(constant_id = 1) const uint INPUTS = 2;
layout(push_constant) uniform Arguments
{
    uint count;
    float scale;
};
layout(binding = 0) restrict writeonly buffer Result
{
    vec4 result[];
};
layout(binding = 1) readonly buffer A
{
    vec4 a[];
};
layout(binding = 2) readonly buffer B
{
    vec4 b[];
};

void main()
{
    for (uint i = FIRST_ITEM; i < (count + 3) / 4; i += ITEM_STRIDE)
        result[i] = INPUTS == 1 ? a[i] : a[i] + scale * b[i];
}
