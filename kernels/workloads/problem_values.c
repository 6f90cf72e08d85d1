/* Reading, writing and making the elements of buffers. */
#include "workloads/workload.h"

#include <math.h>
#include <string.h>

size_t bc_type_size(BcType type)
{
    static const size_t sizes[] = {
        [BC_F32] = 4, [BC_F16] = 2, [BC_U8] = 1,  [BC_U16] = 2,
        [BC_U32] = 4, [BC_I32] = 4, [BC_I64] = 8,
    };

    return sizes[type];
}

BcBuffer bc_in(BcType type, size_t count)
{
    return (BcBuffer){ .role = BC_IN, .type = type, .count = count };
}

BcBuffer bc_out(BcType type, size_t count)
{
    return (BcBuffer){ .role = BC_OUT, .type = type, .count = count };
}

static uint32_t bits_of(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float from_bits(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

float bc_half_to_float(uint16_t half)
{
    const uint32_t sign = (half & 0x8000U) << 16, rest = (half & 0x7FFFU) << 13;

    if ((half & 0x7C00) == 0x7C00)
        return from_bits(sign | 0x7F800000 | rest);
    /* Scaling moves the exponent's bias, and is exact for subnormals too. */
    return from_bits(sign | rest) * 0x1p112F;
}

uint16_t bc_float_to_half(float value)
{
    const uint32_t sign = bits_of(value) >> 16 & 0x8000, rest = bits_of(value) & 0x7FFFFFFF;

    if (!(fabsf(value) < 65520))
        return (uint16_t)(sign | (isnan(value) ? 0x7E00 : 0x7C00));
    /* Next to 0.5, a float's last place is a subnormal half's: the addition does the rounding. */
    if (fabsf(value) < 0x1p-14F)
        return (uint16_t)(sign | (bits_of(fabsf(value) + 0.5F) - bits_of(0.5F)));
    return (uint16_t)(sign | (rest - (112U << 23) + 0xFFF + (rest >> 13 & 1)) >> 13);
}

double bc_load(BcType type, const void *array, size_t index)
{
    switch (type) {
    case BC_F32:
        return ((const float *)array)[index];
    case BC_F16:
        return bc_half_to_float(((const uint16_t *)array)[index]);
    case BC_U8:
        return ((const uint8_t *)array)[index];
    case BC_U16:
        return ((const uint16_t *)array)[index];
    case BC_U32:
        return ((const uint32_t *)array)[index];
    case BC_I32:
        return ((const int32_t *)array)[index];
    default:
        return (double)((const int64_t *)array)[index];
    }
}

void bc_store(BcType type, void *array, size_t index, double value)
{
    switch (type) {
    case BC_F32:
        ((float *)array)[index] = (float)value;
        break;
    case BC_F16:
        ((uint16_t *)array)[index] = bc_float_to_half((float)value);
        break;
    case BC_U8:
        ((uint8_t *)array)[index] = (uint8_t)(int64_t)value;
        break;
    case BC_U16:
        ((uint16_t *)array)[index] = (uint16_t)(int64_t)value;
        break;
    case BC_U32:
    case BC_I32:
        ((uint32_t *)array)[index] = (uint32_t)(int64_t)value;
        break;
    default:
        ((int64_t *)array)[index] = (int64_t)value;
    }
}

void bc_fill_random(BcProblem *problem, unsigned buffer, float low, float high)
{
    const BcBuffer *about = &problem->buffers[buffer];
    const float step = (high - low) * 0x1p-24F;
    const size_t count = about->count, words = bc_buffer_bytes(about) / 4;
    void *data = problem->in[buffer];

    if (about->type == BC_F32) {
#pragma omp parallel for simd
        for (size_t i = 0; i < count; i++)
            ((float *)data)[i] = low + step * (float)(int32_t)(bc_random(buffer, i) >> 8);
    } else if (about->type == BC_F16) {
#pragma omp parallel for
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)data)[i] =
                bc_float_to_half(low + step * (float)(int32_t)(bc_random(buffer, i) >> 8));
    } else {
#pragma omp parallel for simd
        for (size_t i = 0; i < words; i++)
            ((uint32_t *)data)[i] = bc_random(buffer, i);
        for (size_t i = words * 4; i < bc_buffer_bytes(about); i++)
            ((uint8_t *)data)[i] = (uint8_t)bc_random(buffer, i);
    }
}

double bc_problem_traffic(const BcProblem *problem)
{
    double bytes = 0;

    for (const BcBuffer *buffer = problem->buffers; buffer->count; buffer++)
        bytes += (double)bc_buffer_bytes(buffer) * (buffer->role == BC_IN_OUT ? 2 : 1);
    return bytes;
}
