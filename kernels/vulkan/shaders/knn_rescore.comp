#version 450
// Scores each of the eight points in the groups that were picked for a query.
#include "knn.glsl"

BUFFER(1, restrict readonly, uvec4, queries);
BUFFER(2, restrict readonly, uint, groups);
BUFFER(3, restrict writeonly, float, scores);
BUFFER(4, restrict writeonly, uint, indices);

float score(uint query, uint point)
{
    float qp = 0, qq = 0, pp = 0;

    for (uint i = 0; i < octets; i++) {
        const Octet q = LOAD_OCTET(queries, F16, query * octets + i), p = point_octet(point, i);

        qp += inner(q, p);
        qq += inner(q, q);
        pp += inner(p, p);
    }
    if (metric == COSINE)
        return qp != 0 ? 1 - qp * inversesqrt(qq * pp) : 1;
    return metric == L2 ? qq + pp - 2 * qp : -qp;
}

void main()
{
    for (uint i = FIRST_ITEM; i < query_count * picks * 8; i += ITEM_STRIDE) {
        const uint point = groups[i / 8] * 8 + i % 8;

        scores[i] = point < point_count ? score(i / 8 / picks, point) : 3e38;
        indices[i] = first_point + point;
    }
}
