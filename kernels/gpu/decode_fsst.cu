/* A thread spells one string into shared memory; the block then stores all of them as vectors. */
#include "gpu/decode.cuh"

constexpr unsigned THREADS = 128, STAGE_VECTORS = THREADS * BC_FSST_LONGEST_STRING / 16 + 2;

struct Column {
    const unsigned char *codes, *lengths;
    const unsigned *code_offsets, *offsets;
    const uint64_t *symbols;
    unsigned strings;
};

/* Stores each word of @stage that the string completes, then adds its last bytes to the next. */
static __device__ void spell(uint64_t *stage, unsigned at, const unsigned char *code,
                             const unsigned char *end, const uint64_t *symbols,
                             const unsigned char *lengths)
{
    uint64_t pending = 0;

    while (code < end) {
        const unsigned byte = *code++, shift = at % 8 * 8;
        const bool escaped = byte == BC_FSST_ESCAPE;
        const uint64_t symbol = escaped ? *code++ : symbols[byte];
        const unsigned length = escaped ? 1 : lengths[byte];

        pending |= symbol << shift;
        if (at % 8 + length >= 8) {
            stage[at / 8] = pending;
            pending = symbol >> 1 >> (63 - shift);
        }
        at += length;
    }
    __syncthreads();
    atomicOr((unsigned *)&stage[at / 8], (unsigned)pending);
    atomicOr((unsigned *)&stage[at / 8] + 1, (unsigned)(pending >> 32));
}

static __global__ void fsst(unsigned char *__restrict__ out, Column column)
{
    __shared__ uint4 stage[STAGE_VECTORS];
    __shared__ uint64_t symbols[256];
    __shared__ unsigned char lengths[256];
    const unsigned first = blockIdx.x * THREADS, string = min(bc_first_item(), column.strings);
    const unsigned start = column.offsets[first], origin = start / 16 * 16;
    const unsigned end = column.offsets[min(first + THREADS, column.strings)];
    const unsigned at = column.offsets[string] - origin, code = column.code_offsets[string];
    const unsigned code_end = column.code_offsets[min(string + 1, column.strings)];

    for (unsigned i = threadIdx.x; i < 256; i += THREADS) {
        symbols[i] = column.symbols[i];
        lengths[i] = column.lengths[i];
    }
    if (threadIdx.x == 0) /* no string completes the last word */
        stage[(end - origin) / 16] = make_uint4(0, 0, 0, 0);
    __syncthreads();
    spell((uint64_t *)stage, at, column.codes + code, column.codes + code_end, symbols, lengths);
    __syncthreads();

    /* The vectors at both ends are shared with other blocks, and go out byte by byte. */
    const unsigned whole_start = (start + 15) / 16, whole_end = end / 16;
    const unsigned edge = (threadIdx.x < 16 ? origin : whole_end * 16) + threadIdx.x % 16;

    for (unsigned i = whole_start + threadIdx.x; i < whole_end; i += THREADS)
        ((uint4 *)out)[i] = stage[i - origin / 16];
    if (threadIdx.x < 32 && edge >= start && edge < end)
        out[edge] = ((const unsigned char *)stage)[edge - origin];
}

void bc_fsst_launch(const BcJob *job)
{
    const Column column = {
        .codes = bc_buffer<unsigned char>(job, BC_FSST_CODES),
        .lengths = bc_buffer<unsigned char>(job, BC_FSST_LENGTHS),
        .code_offsets = bc_buffer<unsigned>(job, BC_FSST_CODE_OFFSETS),
        .offsets = bc_buffer<unsigned>(job, BC_FSST_OFFSETS),
        .symbols = bc_buffer<uint64_t>(job, BC_FSST_SYMBOLS),
        .strings = (unsigned)job->problem->dim[0],
    };

    fsst<<<bc_div_up(column.strings, THREADS), THREADS, 0, bc_stream(job)>>>(
        bc_buffer<unsigned char>(job, 0), column);
}
