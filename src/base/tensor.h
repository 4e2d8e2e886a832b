/* Storage, and the arithmetic of shapes that operations share. */
#ifndef RG_BASE_TENSOR_H
#define RG_BASE_TENSOR_H

#include "base/error.h"
#include "cl/common/numeric.h"

#include <stdatomic.h>

/* No view may span more bytes than this, so that sums of a few sizes never overflow. */
#define RG_MAX_BYTES ((int64_t)1 << 60)

struct rg_buffer {
    void *host;        /* from rg_memory_alloc; or NULL, and then: */
    void *memory;      /* a cl_mem, */
    const void *owner; /* and its cl_context */
    int64_t bytes;

    void *root;          /* `memory`, or the parent of a sub-buffer; kernels are given this */
    int64_t root_offset; /* of `memory` in it */
    int64_t root_bytes;
    int misalignment; /* of the root's first byte, modulo 16 */
    bool is_read_only, forbids_host_read, forbids_host_write;

    struct rg_allocator *allocator; /* that `memory` came from; NULL if it is the application's */
    atomic_int reference_count;     /* the tensor's, and one for each range that is tracked */
    atomic_bool is_exported;        /* the application or another context may use `memory` */
    atomic_bool is_freed;
};

/* Bytes [low, high) around element 0 that a view spans; both 0 when it is empty. */
typedef struct rg_extent {
    int64_t low, high;
} rg_extent;

/* Rejects a view that is malformed, misaligned, too large or outside its buffer. */
rg_status rg_tensor_check(const rg_tensor *t, const char *name, rg_extent *extent, rg_error *err);

/* Fills `err` with the cause of a view's negative rank. */
void rg_describe_invalid_view(const rg_tensor *t, const char *name, rg_error *err);

/* For a checked view. */
rg_extent rg_tensor_extent(const rg_tensor *t);

/* A row-major view with no storage; its rank is -1 if the shape is not valid. */
void rg_tensor_describe(rg_tensor *t, rg_dtype dtype, int rank, const int64_t *shape);

/* The product of dimensions [first, last) of a checked view. */
static inline int64_t rg_multiply_dimensions(const rg_tensor *t, int first, int last)
{
    int64_t product = 1;
    for (int d = first; d < last; d++)
        product *= t->shape[d];
    return product;
}

/* Elements and bytes in what follows the first `first` dimensions. */
static inline int64_t rg_row_elements(const rg_tensor *t, int first)
{
    return rg_multiply_dimensions(t, first, t->rank);
}

static inline int64_t rg_row_bytes(const rg_tensor *t, int first)
{
    return rg_row_elements(t, first) * rg_element_size(t->dtype);
}

/* A shape as text, such as "(2, 3)". */
typedef struct rg_shape_text {
    char text[RG_MAX_RANK * 21 + 4];
} rg_shape_text;

rg_shape_text rg_shape_format(int rank, const int64_t *shape);
#define RG_SHAPE(t) rg_shape_format((t)->rank, (t)->shape).text

typedef struct rg_element_text {
    char text[32];
} rg_element_text;

rg_element_text rg_element_format(uint64_t bits, rg_dtype dtype);

/* Each of these fails with a message that names `t` and the expected value, and accepts a NULL `t`.
 */
rg_status rg_expect_rank(const rg_tensor *t, const char *name, int min_rank, int max_rank,
                         rg_error *err);
rg_status rg_expect_type(const rg_tensor *t, const char *name, rg_dtype dtype, rg_error *err);
rg_status rg_expect_shape(const rg_tensor *t, const char *name, int rank, const int64_t *shape,
                          rg_error *err);
rg_status rg_expect_vector(const rg_tensor *t, const char *name, int64_t length, rg_error *err);
/* One dimension and at least one entry. */
rg_status rg_expect_offsets(const rg_tensor *t, const char *name, rg_error *err);
/* [blocks, 2]. */
rg_status rg_expect_slices(const rg_tensor *slices, rg_error *err);
/* A row for each sequence; the rank is at least 1. */
rg_status rg_expect_batch(const rg_tensor *t, const char *name, int64_t sequence_count,
                          rg_error *err);
rg_status rg_expect_side(rg_side side, rg_error *err);
/* The type of `like`, and `leading_rank` dimensions of any size followed by those of `like` from
 * `first`.
 */
rg_status rg_expect_rows(const rg_tensor *t, const char *name, int leading_rank,
                         const rg_tensor *like, int first, rg_error *err);

/* Fills `strides`, in elements, with those that read `t` as `shape`. As in NumPy's assignments,
 * leading dimensions of 1 may be dropped. */
rg_status rg_broadcast(int64_t *strides, const rg_tensor *t, const char *name, int rank,
                       const int64_t *shape, rg_error *err);

/* The bits of a fill value in `dtype`, repeated as rg_repeat_element does. */
rg_status rg_scalar_pattern(uint64_t *pattern, rg_scalar value, const char *name, rg_dtype dtype,
                            rg_error *err);

/* Overlays the caller's options, which may be NULL or from an older release, on the defaults. */
rg_status rg_options_read(void *defaults, const void *options, rg_error *err);

#endif
