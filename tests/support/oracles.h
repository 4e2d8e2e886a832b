/* The naive steps that the oracles of several operations share. Most operations only move rows, so
 * their oracles compute source positions and leave the copying to take_rows. */
#ifndef TESTS_ORACLES_H
#define TESTS_ORACLES_H

#include <ragged/packed.h>

#include "array.h"

/* An int64 array of -1, which take_rows reads as "no row". */
array *make_unset_positions(shape s);
/* 0, 1, ..., count - 1 as int64. */
array *make_range(int64_t count);
/* A [batch, width] mask whose row b starts with lengths[b] true elements. */
array *make_prefix_mask(const array *lengths, int64_t width);
/* The first `n` elements, as a vector. */
array *slice_prefix(const array *a, int64_t n);
int64_t get_last(const array *ints);
array *compute_lengths(const array *offsets);
int64_t get_maximum(const array *ints);

/* Ascending flat positions of the true elements, or with `invert` of the false ones. */
array *find_true_positions(const array *mask, bool invert);
/* (positions..., rest...): rows of `x`, its first `lead` dimensions counting as one, and `fill`
 * where a position is negative. */
array *take_rows(const array *x, int lead, const array *positions, const array *fill);
/* [batch, width] positions of the ranges [starts[b], starts[b] + lengths[b]) once padded. */
array *compute_padded_positions(const array *starts, const array *lengths, int64_t width,
                                rg_side side, rg_overflow overflow);

/* to[i] = op(to[i], from[j]) in their type; RG_REDUCE_LAST assigns. */
void reduce_element(rg_reduction op, array *to, int64_t i, const array *from, int64_t j);

#endif
