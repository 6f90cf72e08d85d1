#version 450
// Fills the caches by reading. Writing would leave dirty lines for the timed work to pay for.
#include "common.glsl"

BUFFER(0, restrict, uvec4, zeros);

void main()
{
    for (uint i = FIRST_ITEM; i < zeros.length(); i += ITEM_STRIDE)
        if (zeros[i].x != 0)
            zeros[i].y = 0;
}
