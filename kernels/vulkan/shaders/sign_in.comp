#version 450
#include "common.glsl"

layout(push_constant) uniform Arguments
{
    uint count;
};
layout(binding = 0) writeonly buffer Result
{
    uint result[];
};

void main()
{
    for (uint i = FIRST_ITEM; i < count; i += ITEM_STRIDE)
        result[i] = i;
}
