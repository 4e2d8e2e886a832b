/* The contents of a test case's integer tensors. */
#include "base/error.h"
#include "selftest/test_case.h"

#include <math.h>
#include <stdlib.h>

/* Random streams. A tensor's stream is its index, so these follow the largest. */
enum { MASK_STREAM = RG_CASE_MAX_TENSORS + 1, LENGTH_STREAM };

enum { SKEWED_SEQUENCE_COUNT = 8, SKEWED_MIN_ROWS = 16 };

static uint64_t hash_stream(const rg_test_case *c, int stream, int64_t index)
{
    uint64_t z = (c->options.seed << 48) + ((uint64_t)stream << 40) + (uint64_t)index + 1;
    z ^= c->options.seed >> 16;
    for (int round = 0; round < 3; round++)
        z = (z ^ z >> 29) * 0x9e3779b97f4a7c15;
    return z ^ z >> 32;
}

uint64_t rg_case_hash(const rg_test_case *c, int64_t index)
{
    return hash_stream(c, c->tensor_count, index);
}

/* In [0, 1). */
static double to_fraction(uint64_t bits)
{
    return (double)(bits >> 11) * 0x1p-53;
}

/* Log-normal with a median of a third of max_length, clamped to [1, max_length]. */
static int64_t draw_length(const rg_test_case *c, int64_t sequence)
{
    const double u = to_fraction(hash_stream(c, LENGTH_STREAM, 2 * sequence));
    const double v = to_fraction(hash_stream(c, LENGTH_STREAM, 2 * sequence + 1));
    const double normal = sqrt(-2 * log(1 - u)) * cos(6.283185307179586 * v);
    const double max_length = (double)c->size.max_length;
    return (int64_t)fmin(fmax(max_length / 3 * exp(0.8 * normal), 1), max_length);
}

static int64_t compute_end_offset(const rg_test_case *c, int64_t sequence)
{
    const int64_t n = c->size.row_count, count = c->size.sequence_count;
    if (c->options.lengths)
        return c->offsets[sequence] + c->options.lengths[sequence];
    if (c->size.max_length > 0)
        return c->offsets[sequence] + draw_length(c, sequence);
    if (sequence == count - 1)
        return n;
    if (count == SKEWED_SEQUENCE_COUNT && n >= SKEWED_MIN_ROWS) {
        /* Two sequences are empty and one has most of the rows, so that one batch has every length
         * class that the kernels distinguish. */
        const int64_t ends[] = {0, 3, 3 + n / 64, 3 + n / 64, 3 + n / 16, n - 10, n - 9};
        return ends[sequence];
    }
    const double jitter = to_fraction(hash_stream(c, LENGTH_STREAM, sequence));
    return (int64_t)(((double)sequence + 0.5 + jitter) / (double)count * (double)n);
}

rg_status rg_case_partition_rows(rg_test_case *c, rg_error *err)
{
    const int64_t count = c->size.sequence_count;
    c->offsets = calloc((size_t)count + 1, sizeof *c->offsets);
    if (!c->offsets)
        return rg_fail(err, RG_ERROR_MEMORY,
                       "out of memory for the offsets of %" PRId64 " sequences", count);
    for (int64_t sequence = 0; sequence < count; sequence++) {
        c->offsets[sequence + 1] = compute_end_offset(c, sequence);
        const int64_t length = rg_case_generate_length(c, sequence, 0);
        RG_REQUIRE(err, length >= 0, "lengths[%" PRId64 "] is %" PRId64 "; it must be at least 0",
                   sequence, length);
        if (length > c->longest_length)
            c->longest_length = length;
    }
    c->size.row_count = c->offsets[count];
    return RG_OK;
}

int64_t rg_case_generate_constant(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)c, (void)index;
    return argument;
}

int64_t rg_case_generate_mask(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)argument;
    return (int)(hash_stream(c, MASK_STREAM, index) % 100) < c->size.true_percent;
}

int64_t rg_case_generate_index(const rg_test_case *c, int64_t index, int64_t argument)
{
    /* Staying within a narrow index type keeps the tensor from being widened. */
    const int value_bits = 8 * rg_dtype_size(c->options.index_type) - 1;
    const double bound = fmin((double)argument, (double)((uint64_t)1 << value_bits));
    const double fraction = to_fraction(rg_case_hash(c, index));
    return c->size.zipf_indices ? (int64_t)pow(bound, fraction) - 1 : (int64_t)(fraction * bound);
}

int64_t rg_case_generate_length(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)argument;
    return c->offsets[index + 1] - c->offsets[index];
}

int64_t rg_case_generate_offset(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)argument;
    return c->offsets[index];
}

int64_t rg_case_generate_slice(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)argument;
    return c->offsets[index / 2 + index % 2];
}

int64_t rg_case_generate_segment_id(const rg_test_case *c, int64_t index, int64_t argument)
{
    (void)argument;
    int64_t low = 0, high = c->size.sequence_count - 1;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (c->offsets[middle + 1] <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t rg_case_generate_position_id(const rg_test_case *c, int64_t index, int64_t argument)
{
    return index - c->offsets[rg_case_generate_segment_id(c, index, argument)];
}

int64_t rg_case_generate_padding_mask(const rg_test_case *c, int64_t index, int64_t argument)
{
    return index % c->longest_length <
           rg_case_generate_length(c, index / c->longest_length, argument);
}
