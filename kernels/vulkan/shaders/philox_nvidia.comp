#version 450
// NVIDIA's cards give both words of a product at once, and their sine is precise enough.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "philox.glsl"

void multiply_wide(uvec2 a, uvec2 b, out uvec2 high, out uvec2 low)
{
    const u64vec2 product = u64vec2(a) * u64vec2(b);

    high = uvec2(product >> 32);
    low = uvec2(product);
}

vec2 direction(float angle)
{
    return vec2(cos(angle), sin(angle));
}
