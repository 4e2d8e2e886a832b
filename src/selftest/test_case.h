/* The generated arguments of one call. The same requests in the same order give the same data, so
 * two runs can be compared tensor by tensor. When a case is run again, each request returns the
 * tensor that it created the first time.
 *
 * A shape is a string with one letter for each dimension:
 *
 *   n  row_count      m  index_count       w  the longest sequence   s  true elements of MASK("n")
 *   d  row_length     b  sequence_count    e  n * d                  k  m or d, whichever is
 * smaller c  depth          N, B  n + 1, b + 1   h  n / 2                  1 to 9  that number
 *
 * If a tensor cannot be created, the request returns a view that every operation rejects, and
 * `status` holds the cause. */
#ifndef RG_SELFTEST_TEST_CASE_H
#define RG_SELFTEST_TEST_CASE_H

#include <ragged/ragged.h>

enum { RG_CASE_MAX_TENSORS = 12 };

typedef enum rg_case_role {
    RG_CASE_INPUT,
    RG_CASE_OUTPUT,
    RG_CASE_TARGET, /* updated in place */
} rg_case_role;

typedef struct rg_case_tensor {
    rg_tensor view;    /* the operation's argument; first, so that it converts to this struct */
    rg_tensor host;    /* the view's storage as a vector, gaps included */
    rg_tensor device;  /* a copy of `host`; zeroed in a staged case */
    rg_tensor initial; /* a staged target's storage before the call */
    double traffic;    /* bytes read plus bytes written */
} rg_case_tensor;

struct rg_test_case {
    rg_context *ctx;  /* runs the operation */
    rg_context *host; /* plain C on one thread; generates the data */
    const struct rg_catalog_entry *entry;
    rg_test_case_options options;

    /* From the options, with defaults and the entry's limits applied. */
    int variant;
    rg_dtype dtype;
    rg_test_case_size size;
    int64_t *offsets; /* sequence_count + 1 */
    int64_t longest_length;

    bool is_repeat;        /* the tensors exist already */
    int64_t scalar_result; /* for results that are not tensors; compared too */
    rg_mask_state *state;
    rg_tensor *sequence_views;
    rg_case_tensor tensors[RG_CASE_MAX_TENSORS];
    int tensor_count, next_tensor;

    /* What the call has requested, for the description and to skip redundant cases. */
    char used_letters[32];
    bool uses_mask, uses_index_type;
    char description[64];

    rg_status status;
    rg_error error;
};

/* Returns element `index` of an integer tensor, in row-major order. */
typedef int64_t rg_case_generator(const rg_test_case *c, int64_t index, int64_t argument);

/* Stands for the case's index_type in an input, and for its result_type in an output. */
#define RG_CASE_INDEX_TYPE RG_DTYPE_COUNT

/* Requests the next tensor. A NULL `generator` gives random values: floats in (-1, 1), or
 * non-negative integers of the type's width. */
const rg_tensor *rg_case_add_tensor(rg_test_case *c, rg_case_role role, rg_dtype dtype,
                                    const char *shape, rg_case_generator *generator,
                                    int64_t argument);

/* The extent that a letter of a shape stands for. */
int64_t rg_case_get_extent(const rg_test_case *c, char letter);

/* These return `t`, a tensor of the case, and reduce its traffic to the cache lines that hold
 * `access_count` random items of `item_length` elements, or the rows that MASK("n") selects. */
const rg_tensor *rg_case_mark_gathered(rg_test_case *c, const rg_tensor *t, int64_t access_count,
                                       int64_t item_length);
const rg_tensor *rg_case_mark_masked(rg_test_case *c, const rg_tensor *t);
/* Reduces the traffic of `t` to that of its first `row_count` rows. */
void rg_case_mark_prefix(rg_test_case *c, const rg_tensor *t, int64_t row_count);

/* The state of MASK("n"); NULL on failure. */
rg_mask_state *rg_case_get_mask_state(rg_test_case *c);
/* The `sequence_count` views into which the case's offsets split `values`; NULL on failure. */
const rg_tensor *rg_case_split_sequences(rg_test_case *c, const rg_tensor *values);

/* Frees what the requests above and rg_case_partition_rows created. */
void rg_case_release(rg_test_case *c);

/* generators.c */

/* Random bits that depend on `index`, the seed and the tensor being created. */
uint64_t rg_case_hash(const rg_test_case *c, int64_t index);
/* Sets `offsets` and `longest_length`, and `row_count` if the lengths determine it. */
rg_status rg_case_partition_rows(rg_test_case *c, rg_error *err);

rg_case_generator rg_case_generate_constant;     /* `argument` */
rg_case_generator rg_case_generate_mask;         /* the same in every mask of a case */
rg_case_generator rg_case_generate_index;        /* in [0, argument) */
rg_case_generator rg_case_generate_length;       /* of sequence `index` */
rg_case_generator rg_case_generate_offset;       /* of sequence `index` */
rg_case_generator rg_case_generate_slice;        /* [b, 2]: each sequence's start and end */
rg_case_generator rg_case_generate_segment_id;   /* of row `index` */
rg_case_generator rg_case_generate_position_id;  /* of row `index` */
rg_case_generator rg_case_generate_padding_mask; /* [b, w]: true on each sequence's rows */

#endif
