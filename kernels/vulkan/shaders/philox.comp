#version 450
// As in workloads/random.h.
#include "common.glsl"

const uint BITS = 0, UNIFORM = 1;

layout(constant_id = 1) const uint LAW = BITS;
layout(constant_id = 2) const bool TRUST_SINE = false;
layout(push_constant) uniform Arguments
{
    uvec4 counter;
    uvec2 key;
    uint blocks;
};
BUFFER(0, restrict writeonly, uvec4, numbers);

uvec4 philox(uint index)
{
    uvec4 state = counter + uvec4(index, 0, 0, 0);

    [[unroll]] for (uint round = 0; round < 10; round++)
    {
        uvec2 high, low;

        umulExtended(uvec2(0xCD9E8D57, 0xD2511F53), state.zx, high, low);
        state.xz = high ^ state.yw ^ (key + round * uvec2(0x9E3779B9, 0xBB67AE85));
        state.yw = low;
    }
    return state;
}

float to_uniform(uint word)
{
    return float(int(word >> 8)) / (1 << 24);
}

// Vulkan promises only 11 bits of a sine. These are the series for half the angle.
vec2 direction(float angle)
{
    if (TRUST_SINE)
        return vec2(cos(angle), sin(angle));

    vec2 series = vec2(1);
    [[unroll]] for (float n = 11; n > 0; n -= 2)
    {
        series = 1 - series * (angle * angle) * (0.25 / vec2(n * (n + 1), (n + 1) * (n + 2)));
    }
    series.y *= angle / 2;
    return vec2(1 - 2 * series.y * series.y, 2 * series.x * series.y);
}

uvec2 to_normal(uvec2 words)
{
    const float u = to_uniform(words.x);
    // The logarithm has an absolute error, which near 1 only a series avoids.
    const float series = u * (2 + u * (1 + u * (2.0 / 3)));
    const float radius = sqrt(u < 0.01 ? series : -1.38629436 * log2(1 - u));

    return floatBitsToUint(radius * direction(int(words.y) * (3.14159265 / 2147483648.0)));
}

void main()
{
    for (uint i = FIRST_ITEM; i < blocks; i += ITEM_STRIDE) {
        const uvec4 words = philox(i);

        if (LAW == BITS)
            numbers[i] = words;
        else if (LAW == UNIFORM)
            numbers[i] = floatBitsToUint(vec4(to_uniform(words.x), to_uniform(words.y),
                                              to_uniform(words.z), to_uniform(words.w)));
        else
            numbers[i] = uvec4(to_normal(words.xy), to_normal(words.zw));
    }
}
