#include "common.glsl"
#include "octet.glsl"

const uint L2 = 0, COSINE = 1; // as in workloads/knn.h

layout(constant_id = 1) const bool F16 = false;
layout(push_constant) uniform Arguments
{
    uint metric, octets, first_point, point_count, query_count, picks;
};
BUFFER(0, restrict readonly, uvec4, points);

Octet point_octet(uint point, uint i)
{
    return LOAD_OCTET(points, F16, (first_point + point) * octets + i);
}
