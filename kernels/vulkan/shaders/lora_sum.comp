#version 450
// Adds up partial sums into dh, or into a gradient. Adam may then update the weights.
#include "common.glsl"
#include "octet.glsl"

const uint TO_F16 = 0, TO_F32_AND_ADAM = 2; // and TO_F32: see vulkan/lora.c

// Sizes are in quads.
layout(push_constant) uniform Arguments
{
    uint outcome, rows, pitch, parts, first, part_size, part_pitch;
    float beta1, beta2, rate, epsilon;
};
BUFFER(0, restrict readonly, vec4, partial);
BUFFER(1, restrict writeonly, uvec2, halves);
BUFFER(2, writeonly, vec4, gradient);
BUFFER(3, restrict, vec4, adam);

void update(uint i, vec4 g)
{
    const uint plane = rows * pitch;
    const vec4 mean = beta1 * adam[plane + i] + (1 - beta1) * g;
    const vec4 square = beta2 * adam[2 * plane + i] + (1 - beta2) * g * g;
    const vec4 weight = adam[i] - rate * mean / (sqrt(square) + epsilon);

    adam[i] = weight;
    adam[plane + i] = mean;
    adam[2 * plane + i] = square;
    halves[i] = narrow(weight);
}

void main()
{
    for (uint i = FIRST_ITEM; i < rows * pitch; i += ITEM_STRIDE) {
        const uint at = first + i / pitch * part_pitch + i % pitch;
        vec4 sum = vec4(0);

        for (uint part = 0; part < parts; part += 8) {
            FOR_UNROLLED (uint j = 0; j < 8; j++)
                sum += float(part + j < parts) * partial[at + min(part + j, parts - 1) * part_size];
        }
        if (outcome == TO_F16)
            halves[i] = narrow(sum);
        else
            gradient[i] = sum;
        if (outcome == TO_F32_AND_ADAM)
            update(i, sum);
    }
}
