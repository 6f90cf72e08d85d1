#version 450
// A thread joins a pair of timestamps. 64-bit integers are optional in Vulkan, so each is two
// words.
#include "decode.glsl"

layout(push_constant) uniform Arguments
{
    uint pairs;
};
BUFFER(1, restrict readonly, ivec2, days);
BUFFER(2, restrict readonly, ivec2, seconds);
BUFFER(3, restrict readonly, ivec2, microseconds);

// @value * @factor + @addend
uvec2 multiply_add(uvec2 value, uint factor, int addend)
{
    uint high, low, carry;

    umulExtended(value.x, factor, high, low);
    low = uaddCarry(low, addend, carry);
    return uvec2(low, high + value.y * factor + (addend >> 31) + carry);
}

uvec2 timestamp(int day, int second, int microsecond)
{
    return multiply_add(multiply_add(uvec2(day, day >> 31), 86400, second), 1000000, microsecond);
}

void main()
{
    for (uint i = FIRST_ITEM; i < pairs; i += ITEM_STRIDE) {
        const ivec2 d = days[i], s = seconds[i], us = microseconds[i];

        decoded[i] = uvec4(timestamp(d.x, s.x, us.x), timestamp(d.y, s.y, us.y));
    }
}
