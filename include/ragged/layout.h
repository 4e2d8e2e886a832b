/* IntTuples and CuTe's layout algebra as plain values, and tensor operations on coordinates.
 *
 * Nothing here needs freeing, and an output may be the same object as an input. Division floors.
 * Overflow, division by zero and mismatched structure are errors. */
#ifndef RAGGED_LAYOUT_H
#define RAGGED_LAYOUT_H

#include "tensor.h"

RG_BEGIN_DECLS

#define RG_TUPLE_MAX_LEAVES 64 /* an empty tuple counts as a leaf */
#define RG_TUPLE_MAX_DEPTH 8   /* an integer has depth 0 */
#define RG_LAYOUT_TEXT 4800    /* bytes that hold the text of any IntTuple or layout */

/* An integer, None, or a tuple of IntTuples. Read the fields freely; build with the calls below. */
typedef struct rg_tuple {
    int leaves;
    int64_t leaf[RG_TUPLE_MAX_LEAVES]; /* from left to right; 0 for None */
    /* The nesting: (2,(_,4)) is "(i(_i))". */
    char form[2 * RG_TUPLE_MAX_DEPTH * RG_TUPLE_MAX_LEAVES];
} rg_tuple;

typedef enum rg_order {
    RG_LEX,   /* the last mode is fastest, as in C and NumPy */
    RG_COLEX, /* the first mode is fastest, as in CuTe */
} rg_order;

/* A function from indices or coordinates to offsets. */
typedef struct rg_layout {
    rg_tuple shape;
    rg_tuple stride;
    rg_order order;
} rg_layout;

/* Bad arguments, or a result past the limits, give a tuple that every function rejects. */
RG_API rg_tuple rg_tuple_int(int64_t value);
RG_API rg_tuple rg_tuple_none(void);
RG_API rg_tuple rg_tuple_ints(int count, const int64_t *values);
RG_API rg_tuple rg_tuple_of(int count, const rg_tuple *modes);
RG_API rg_tuple rg_tuple_mode(const rg_tuple *t, int index);
/* The number of modes: 1 for an integer or None, which is its own mode 0; -1 for a bad tuple. */
RG_API int rg_tuple_rank(const rg_tuple *t);
RG_API bool rg_tuple_equal(const rg_tuple *a, const rg_tuple *b);

/* Reads "(2,(3,_))", and also CuTe's "_4" and Python's "(4,)" and "None". */
RG_API rg_status rg_layout_parse(rg_tuple *out, const char *text, rg_error *err);
/* Writes a string of at most `capacity` bytes; RG_LAYOUT_TEXT is always enough. */
RG_API rg_status rg_layout_format(char *text, size_t capacity, const rg_tuple *t, rg_error *err);

/* False for a bad tuple. None is neither an integer nor a tuple, and matches nothing. */
RG_API bool rg_layout_is_int(const rg_tuple *t);
RG_API bool rg_layout_is_tuple(const rg_tuple *t);
RG_API bool rg_layout_has_none(const rg_tuple *t);
RG_API bool rg_layout_match_structure(const rg_tuple *a, const rg_tuple *b);
RG_API int rg_layout_signum(int64_t value);

/* An integer becomes a tuple of one; anything else stays. */
RG_API rg_status rg_layout_as_tuple(rg_tuple *out, const rg_tuple *t, rg_error *err);
RG_API rg_status rg_layout_flatten(rg_tuple *out, const rg_tuple *t, rg_error *err);
RG_API rg_status rg_layout_product(int64_t *out, const rg_tuple *t, rg_error *err);
RG_API rg_status rg_layout_inner_product(int64_t *out, const rg_tuple *a, const rg_tuple *b,
                                         rg_error *err);
RG_API rg_status rg_layout_tuple_max(int64_t *out, const rg_tuple *t, rg_error *err);
/* Each leaf of `a` times the product of the matching part of `b`. */
RG_API rg_status rg_layout_elem_scale(rg_tuple *out, const rg_tuple *a, const rg_tuple *b,
                                      rg_error *err);
/* Divides `b` out of `a` from the left, rounding up. At each step one must divide the other. */
RG_API rg_status rg_layout_shape_div(rg_tuple *out, const rg_tuple *a, const rg_tuple *b,
                                     rg_error *err);
/* The compact strides of `shape` in RG_LEX and in RG_COLEX. A NULL `init` is 1. */
RG_API rg_status rg_layout_suffix_product(rg_tuple *out, const rg_tuple *shape,
                                          const rg_tuple *init, rg_error *err);
RG_API rg_status rg_layout_prefix_product(rg_tuple *out, const rg_tuple *shape,
                                          const rg_tuple *init, rg_error *err);

/* Each leaf is (index / stride) % shape, so an index out of range wraps, or 0 under a zero stride.
 * A NULL `stride` is compact. */
RG_API rg_status rg_layout_idx2crd(rg_tuple *out, const rg_tuple *index, const rg_tuple *shape,
                                   const rg_tuple *stride, rg_order order, rg_error *err);
/* Checks no range. None counts as 0, and an integer in place of a tuple is expanded over its modes.
 */
RG_API rg_status rg_layout_crd2idx(int64_t *out, const rg_tuple *coord, const rg_tuple *shape,
                                   const rg_tuple *stride, rg_order order, rg_error *err);
/* `coord` in the nesting of `dst_shape`. `src_shape` may be NULL unless modes are merged. */
RG_API rg_status rg_layout_crd2crd(rg_tuple *out, const rg_tuple *coord, const rg_tuple *dst_shape,
                                   const rg_tuple *src_shape, rg_order order, rg_error *err);
/* The tuple of those parts of `target` where `coord` holds None. */
RG_API rg_status rg_layout_slice(rg_tuple *out, const rg_tuple *coord, const rg_tuple *target,
                                 rg_error *err);

/* A NULL `stride` is compact. Extents may not be negative. */
RG_API rg_status rg_layout_make(rg_layout *out, const rg_tuple *shape, const rg_tuple *stride,
                                rg_order order, rg_error *err);
/* Reads "shape:stride", or a shape alone. Text that ends in " colex" gives RG_COLEX; for other text
 * `order` decides. */
RG_API rg_status rg_layout_from_text(rg_layout *out, const char *text, rg_order order,
                                     rg_error *err);
/* Writes "shape:stride", followed by " colex" for RG_COLEX. */
RG_API rg_status rg_layout_to_text(char *text, size_t capacity, const rg_layout *layout,
                                   rg_error *err);
/* The number of indices, and 1 + the largest offset when every stride is taken as positive. */
RG_API rg_status rg_layout_size(int64_t *out, const rg_layout *layout, rg_error *err);
RG_API rg_status rg_layout_cosize(int64_t *out, const rg_layout *layout, rg_error *err);
/* layout(index). For a coordinate, call rg_layout_crd2idx with the layout's fields. */
RG_API rg_status rg_layout_at(int64_t *out, const rg_layout *layout, int64_t index, rg_error *err);

/* The algebra. Operands share one order, and a result that no layout represents is an error.
 *
 * With a NULL `profile` an operation takes its operands whole. Otherwise it works mode by mode
 * down to the profile's integers, and keeps the modes of `a` that correspond to None or lie past
 * the profile's end. `b` and the profile are then CuTe's tiler. */

/* Reads a tiler: a layout, "<3:3,(2,4):(1,8),_>" with one tiler for each mode, or a shape, which
 * tiles each mode by n:1. */
RG_API rg_status rg_layout_tiler_from_text(rg_layout *b, rg_tuple *profile, const char *text,
                                           rg_order order, rg_error *err);

/* The same function with the fewest modes. */
RG_API rg_status rg_layout_coalesce(rg_layout *out, const rg_layout *a, const rg_tuple *profile,
                                    rg_error *err);
/* out(i) == a(b(i)) for every i below b's size, with b's shape or a refinement of it. */
RG_API rg_status rg_layout_composition(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                       const rg_tuple *profile, rg_error *err);
/* The increasing layout whose offsets, added to a's, give each of [0, n) once, for the least
 * n >= `size` that allows it. */
RG_API rg_status rg_layout_complement(rg_layout *out, const rg_layout *a, int64_t size,
                                      rg_error *err);
/* a(out(i)) == i for every i below out's size. */
RG_API rg_status rg_layout_right_inverse(rg_layout *out, const rg_layout *a, rg_error *err);
/* out(a(i)) == i for every i below a's size. */
RG_API rg_status rg_layout_left_inverse(rg_layout *out, const rg_layout *a, rg_error *err);
/* (tile, rest): `a` composed with `b` and with b's complement. */
RG_API rg_status rg_layout_logical_divide(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                          const rg_tuple *profile, rg_error *err);
/* The same, with the tiles of all modes gathered in mode 0 and the rests in mode 1. */
RG_API rg_status rg_layout_zipped_divide(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                         const rg_tuple *profile, rg_error *err);
/* (a, repeats): a copy of `a` for each element of `b`. */
RG_API rg_status rg_layout_logical_product(rg_layout *out, const rg_layout *a, const rg_layout *b,
                                           const rg_tuple *profile, rg_error *err);
/* The modes where `coord` holds None, and the offset that its integers give. */
RG_API rg_status rg_layout_slice_and_offset(rg_layout *out, int64_t *offset, const rg_tuple *coord,
                                            const rg_layout *a, rg_error *err);

/* rg_layout_idx2crd of each index: `out` has the shape of `indices` plus one dimension, the leaves
 * of `shape`. A NULL `stride` is compact. */
RG_API rg_status rg_idx2crd(rg_context *ctx, const rg_tensor *out, const rg_tensor *indices,
                            const rg_tuple *shape, const rg_tuple *stride, rg_order order,
                            rg_error *err);

/* The inner product of each row of `coords` (..., leaves of shape) with the stride. */
RG_API rg_status rg_crd2idx(rg_context *ctx, const rg_tensor *out, const rg_tensor *coords,
                            const rg_tuple *shape, const rg_tuple *stride, rg_order order,
                            rg_error *err);

/* dst[dst_layout(i)] = src[src_layout(i)], for 1-D tensors of one type and layouts of one size and
 * order. A destination layout that maps two indices to one offset is an error. */
RG_API rg_status rg_layout_copy(rg_context *ctx, const rg_tensor *dst, const rg_layout *dst_layout,
                                const rg_tensor *src, const rg_layout *src_layout, rg_error *err);

RG_END_DECLS
#endif
