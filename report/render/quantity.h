#pragma once

/* @value with about three digits and the handiest multiple of @unit: "1.23 ms". Free it. */
char *bc_format_quantity(double value, const char *unit);
