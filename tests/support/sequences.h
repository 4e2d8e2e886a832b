/* Inputs and oracles that the tests of packed.h and collate.h share. */
#ifndef TESTS_SEQUENCES_H
#define TESTS_SEQUENCES_H

#include "harness.h"

/* For each element of sequences of these lengths, its sequence and its position there. */
typedef struct element_ids {
    array *segments, *positions;
} element_ids;

element_ids compute_element_ids(const array *lengths);
/* The positions of the ranges [starts[b], starts[b] + lengths[b]), one after the other. */
array *list_range_positions(const array *starts, const array *lengths);

/* Random rows, and the same rows in a result's type, which is sometimes another one. */
typedef struct convertible_rows {
    const array *input, *converted;
} convertible_rows;

convertible_rows random_convertible_rows(int64_t row_count, shape row_shape);
/* The sequences of `values` as slices of one tensor, or as separate tensors. */
const rg_tensor *make_sequence_list(const array *values, const array *offsets);
/* NULL, a tensor of rank 0 or one of `count` values in [low, high]. `*values` receives `count` of
 * them in any case, which are `absent` for NULL. */
const rg_tensor *make_per_sequence_input(array **values, int64_t count, int64_t low, int64_t high,
                                         int64_t absent);

rg_attention_options random_attention_options(void);
/* Whether query q of `query_count` sees key k of `key_count`, in one sequence. */
bool is_key_visible(const rg_attention_options *options, int64_t q, int64_t query_count, int64_t k,
                    int64_t key_count);
/* A bool mask of shape `s` for sequences of these lengths. */
array *compute_attention_mask(shape s, const array *query_lengths, const array *key_lengths,
                              const rg_attention_options *options);
/* A bool mask in a random mask type, or as an additive mask of a float type. */
array *to_random_attention_type(const array *mask);

#endif
