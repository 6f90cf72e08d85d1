/*
 * One pass over arrays of N floats. The output is the last buffer.
 *
 *   copy        out = a
 *   vector_add  out = a + b
 *   triad       out = a + BC_TRIAD_SCALE * b
 *   reduction   out[0] = the sum of a
 *   launch      out[i] = i, from N blocks or threads that do nothing else
 */
#pragma once

#define BC_TRIAD_SCALE 0.4F

enum { BC_COPY, BC_VECTOR_ADD, BC_TRIAD };
