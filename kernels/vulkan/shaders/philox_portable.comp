#version 450
#include "philox.glsl"

void multiply_wide(uvec2 a, uvec2 b, out uvec2 high, out uvec2 low)
{
    umulExtended(a, b, high, low);
}

// Vulkan promises only 11 bits of a sine. These are the series for half the angle.
vec2 direction(float angle)
{
    vec2 series = vec2(1);
    FOR_UNROLLED (float n = 11; n > 0; n -= 2)
        series = 1 - series * (angle * angle) * (0.25 / vec2(n * (n + 1), (n + 1) * (n + 2)));
    series.y *= angle / 2;
    return vec2(1 - 2 * series.y * series.y, 2 * series.x * series.y);
}
