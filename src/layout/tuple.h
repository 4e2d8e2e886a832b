/* Traversal and construction of IntTuples, and the checked arithmetic on their leaves.
 *
 * Functions recurse over the nesting, which rg_tuple_check bounds at RG_TUPLE_MAX_DEPTH. */
#ifndef RG_LAYOUT_TUPLE_H
#define RG_LAYOUT_TUPLE_H

#include "base/error.h"

#include <ragged/layout.h>

/* Sticky error state, so that a formula needs no check after each operator. After a failure the
 * values are unspecified, but no operation has undefined behaviour. */
typedef struct rg_calc {
    rg_status status;
    rg_error *err;
} rg_calc;

/* Fails the calculation, and returns the error to fill, or NULL after the first failure. */
static inline rg_error *rg_calc_fail(rg_calc *c)
{
    rg_error *err = c->status == RG_OK ? c->err : NULL;
    c->status = RG_ERROR_VALUE;
    return err;
}

/* Evaluates to `condition`, and fails the calculation when that is false. */
#define rg_expect(c, condition, ...)                                                               \
    ((condition) || (rg_error_set(rg_calc_fail(c), RG_ERROR_VALUE, __VA_ARGS__), false))

int64_t rg_calc_add(rg_calc *c, int64_t a, int64_t b);
int64_t rg_calc_mul(rg_calc *c, int64_t a, int64_t b);
/* Python's // and %. */
int64_t rg_calc_div(rg_calc *c, int64_t a, int64_t b);
int64_t rg_calc_mod(rg_calc *c, int64_t a, int64_t b);
/* Stores `value` unless the calculation failed. */
rg_status rg_calc_finish(rg_calc *c, int64_t *out, int64_t value);

/* A cursor into a validated tuple. */
typedef struct rg_node {
    const char *form;
    const int64_t *leaf;
} rg_node;

static inline rg_node rg_root(const rg_tuple *t)
{
    return (rg_node){t->form, t->leaf};
}

static inline bool rg_node_is_tuple(rg_node n)
{
    return *n.form == '(';
}

static inline bool rg_node_is_none(rg_node n)
{
    return *n.form == '_';
}

/* False once an iteration over modes has passed the last. */
static inline bool rg_node_exists(rg_node n)
{
    return *n.form != ')';
}

static inline rg_node rg_node_first(rg_node tuple)
{
    return (rg_node){tuple.form + 1, tuple.leaf};
}

/* What follows `n` and everything inside it. */
rg_node rg_node_next(rg_node n);
/* An integer or None has rank 1 and is its own mode 0. */
int rg_node_rank(rg_node n);
rg_node rg_node_mode(rg_node n, int index);
int64_t rg_node_product(rg_calc *c, rg_node n);
/* Expects `b` to be a tuple of as many modes as the tuple `a`. */
bool rg_node_expect_same_rank(rg_calc *c, rg_node a, const char *a_name, rg_node b,
                              const char *b_name);
/* crd2idx of a plain index. */
int64_t rg_node_offset(rg_calc *c, int64_t index, rg_node shape, rg_node stride, rg_order order);

/* Writes a tuple from left to right. Exceeding a limit fails the calculation. */
typedef struct rg_builder {
    rg_calc *calc;
    int length, depth, leaf_count;
    rg_tuple tuple;
} rg_builder;

void rg_build_start(rg_builder *b, rg_calc *c);
void rg_build_open(rg_builder *b);
void rg_build_close(rg_builder *b);
void rg_build_int(rg_builder *b, int64_t value);
void rg_build_none(rg_builder *b);
void rg_build_node(rg_builder *b, rg_node n);
/* Stores the tuple unless the calculation failed. */
rg_status rg_build_finish(rg_builder *b, rg_tuple *out);

/* Rejects NULL, a malformed tuple and one past the limits. */
rg_status rg_tuple_check(const rg_tuple *t, const char *name, rg_error *err);
/* The same, and rejects None. */
rg_status rg_tuple_check_ints(const rg_tuple *t, const char *name, rg_error *err);
/* The same for both, and rejects a difference in nesting. */
rg_status rg_tuple_check_congruent(const rg_tuple *a, const char *a_name, const rg_tuple *b,
                                   const char *b_name, rg_error *err);
/* Checks a shape and an order, and gives `stride`, or the compact one where that is NULL. */
rg_status rg_stride_resolve(rg_tuple *out, const rg_tuple *shape, const rg_tuple *stride,
                            rg_order order, rg_error *err);
rg_status rg_layout_check(const rg_layout *layout, const char *name, rg_error *err);

#endif
