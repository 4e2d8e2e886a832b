/* Seeded inputs that are biased toward edge cases. */
#ifndef TESTS_GENERATE_H
#define TESTS_GENERATE_H

#include "array.h"

/* `all_types` draws from every type, instead of the few that keep a device's build time short.
 * `small` caps every drawn size, for simulators. */
void seed_generator(uint64_t seed, bool all_types, bool small);

uint64_t random_bits(void);
/* In [low, high]. */
int64_t random_between(int64_t low, int64_t high);
bool one_in(int n);
/* In [0, 1). */
double random_fraction(void);

#define ONE_OF(...)                                                                                \
    ((const int64_t[]){__VA_ARGS__}[random_between(0, COUNT_OF(((int64_t[]){__VA_ARGS__})) - 1)])

rg_dtype random_type(void);
rg_dtype random_float_type(void);
rg_dtype random_integer_type(void);
/* RG_INT32 or RG_INT64. */
rg_dtype random_index_type(void);
rg_dtype random_mask_type(void);

/* In [0, limit]: often 0, 1, or next to a power of two. */
int64_t random_size(int64_t limit);
/* Of this rank, with at most `limit` elements. */
shape random_shape(int rank, int64_t limit);
/* The dimensions after the first: none, or rows from empty to wider than any vector. */
shape random_row_shape(void);
/* A number of rows of shape `rest` that spans many tasks and work-groups yet keeps a round quick.
 */
int64_t get_row_limit(shape rest);
/* A shape that broadcasts to `s`. */
shape random_broadcast_shape(shape s);

/* Any bit patterns, NaN payloads included; bools are 0 or 1. */
array *random_array(rg_dtype type, shape s);
/* Inputs for arithmetic. Floats differ in size so that the order of a sum shows, and are never
 * subnormal; `special` adds NaN, infinities and -0.0. */
array *random_numbers(rg_dtype type, shape s, bool special);
/* One element that an rg_scalar can represent. */
array *random_fill_value(rg_dtype type);
/* Empty, full, sparse, dense or in runs; true is any non-zero byte. */
array *random_mask(shape s);
/* int64 values in [low, high]: uniform, or mostly one value. */
array *random_ints(shape s, int64_t low, int64_t high);
/* int64 lengths that sum to about `total` at most: even, skewed, and with empty ones anywhere. */
array *random_lengths(int64_t total);
/* Offsets of such lengths, which need not start at 0. */
array *random_offsets(int64_t total);
array *compute_offsets(const array *lengths, int64_t first);
/* The same int64 values in any integer type that holds them. */
array *to_random_integer_type(const array *ints);

#endif
