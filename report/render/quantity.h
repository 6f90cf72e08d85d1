#pragma once

/* The names that a base unit is shown in. */
typedef struct {
    const char *unit;
    double smallest, step;
    const char *names[8]; /* ended by NULL */
} BcMultiples;

/* Ended by a row with no unit. */
extern const BcMultiples bc_multiples[];

/* @value with about three digits and the handiest multiple of @unit: "1.23 ms". Free it. */
char *bc_format_quantity(double value, const char *unit);
