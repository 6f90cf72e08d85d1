/*
 * A low-rank adapter on a frozen linear layer. The shape is TOKENS x IN x OUT x RANK.
 *
 *   forward    h = s x A^T,  y += h B                           y arrives as the layer's output
 *   backward   dh = s y B^T,  dx = dh A,  dA = dh^T x,  dB = h^T y     y is the loss's gradient
 *   step       h = s x A^T,  y = base + h B - target,  backward,  then Adam on A and B
 *
 * Sums are f32; dh may be rounded to f16. A row with no variant is fused. An "unfused" row has one
 * pass over memory for each product.
 */
#pragma once

#include "workloads/matrix.h"

typedef enum { BC_LORA_FORWARD, BC_LORA_BACKWARD, BC_LORA_STEP } BcLoraKind;

enum {
    BC_LORA_X, /* f16, TOKENS by IN */
    BC_LORA_A, /* f16, RANK by IN */
    BC_LORA_B, /* f16, RANK by OUT */
    BC_LORA_H, /* f16, TOKENS by RANK */
    BC_LORA_Y, /* f16, TOKENS by OUT */
    /* Not in forward. */
    BC_LORA_DX, /* f16, like x */
    BC_LORA_DA, /* f32, like A */
    BC_LORA_DB, /* f32, like B */
    /* Only in step. */
    BC_LORA_BASE,   /* f16, like y */
    BC_LORA_TARGET, /* f16, like y */
    BC_LORA_ADAM_A, /* f32: three matrices like A, in the order below */
    BC_LORA_ADAM_B,
};

/*
 * With g the gradient, and then the f16 weight rounded from the new f32 one:
 *
 *   mean = BETA1 mean + (1 - BETA1) g,  square = BETA2 square + (1 - BETA2) g^2
 *   weight -= RATE mean / (sqrt(square) + EPSILON)
 *
 * RATE stands for the learning rate times the step's bias correction.
 */
enum { BC_ADAM_WEIGHT, BC_ADAM_MEAN, BC_ADAM_SQUARE, BC_ADAM_PLANES };

#define BC_LORA_SCALE 2.0F
#define BC_ADAM_BETA1 0.9F
#define BC_ADAM_BETA2 0.999F
#define BC_ADAM_RATE 3e-4F
#define BC_ADAM_EPSILON 1e-8F
