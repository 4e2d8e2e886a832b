/* Tensor views, their storage, and copies between them. */
#ifndef RAGGED_TENSOR_H
#define RAGGED_TENSOR_H

#include "context.h"

RG_BEGIN_DECLS

#define RG_MAX_RANK 16

typedef enum rg_dtype {
    RG_BOOL,
    RG_INT8,
    RG_INT16,
    RG_INT32,
    RG_INT64,
    RG_UINT8,
    RG_UINT16,
    RG_UINT32,
    RG_UINT64,
    RG_FLOAT16,
    RG_BFLOAT16,
    RG_FLOAT32,
    RG_FLOAT64,
    RG_DTYPE_COUNT,
} rg_dtype;

/* Bytes in one element; 0 for an unknown type. */
RG_API int rg_dtype_size(rg_dtype dtype);
/* NumPy's name, such as "float32"; "unknown" for an unknown type. */
RG_API const char *rg_dtype_name(rg_dtype dtype);

/* Storage that the library allocated or wrapped. */
typedef struct rg_buffer rg_buffer;

/* A borrowed view. Copy the struct and edit offset, shape and strides to make another. */
typedef struct rg_tensor {
    void *data;        /* host memory; NULL for a tensor on a device */
    rg_buffer *buffer; /* NULL for the caller's own host memory */
    int64_t offset;    /* bytes from the start of either to element (0, ..., 0) */
    rg_dtype dtype;
    int rank;
    int64_t shape[RG_MAX_RANK];
    int64_t strides[RG_MAX_RANK]; /* in elements */
} rg_tensor;

/* Tells GCC that making a view reads nothing, so that one of an unwritten output causes no warning.
 */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define RG_VIEW_API RG_API __attribute__((access(none, 1)))
#else
#define RG_VIEW_API RG_API
#endif

/* Row-major views of host memory. Bad arguments give a view that every operation rejects. */
RG_VIEW_API rg_tensor rg_tensor_host(const void *data, rg_dtype dtype, int rank,
                                     const int64_t *shape);
RG_VIEW_API rg_tensor rg_vector(const void *data, rg_dtype dtype, int64_t length);
RG_VIEW_API rg_tensor rg_matrix(const void *data, rg_dtype dtype, int64_t rows, int64_t columns);
/* A rank-0 view of `*count`, to receive the size of a result. */
RG_API rg_tensor rg_count(int64_t *count);

/* Views of the same storage as `t`. A negative axis counts from the last. Invalid arguments give a
 * view of rank -1, which every operation rejects with a message that names the cause. */

/* Elements [start, stop) along `axis`. */
RG_API rg_tensor rg_tensor_slice(const rg_tensor *t, int axis, int64_t start, int64_t stop);
/* Position `index` of `axis`, without that axis. A negative index counts from the end. */
RG_API rg_tensor rg_tensor_select(const rg_tensor *t, int axis, int64_t index);
/* Exchanges two axes. */
RG_API rg_tensor rg_tensor_transpose(const rg_tensor *t, int axis0, int axis1);
/* `t` broadcast to `shape`. A repeated axis has stride 0, so the view cannot be an output. */
RG_API rg_tensor rg_tensor_broadcast(const rg_tensor *t, int rank, const int64_t *shape);
/* The first elements of a contiguous tensor, as a row-major `shape` with no more elements. */
RG_API rg_tensor rg_tensor_reshape(const rg_tensor *t, int rank, const int64_t *shape);

RG_API int64_t rg_tensor_elements(const rg_tensor *t);
RG_API bool rg_tensor_is_contiguous(const rg_tensor *t);
RG_API bool rg_tensor_on_device(const rg_tensor *t);

/* An uninitialised row-major tensor on the context's device, which may be the host. */
RG_API rg_status rg_tensor_alloc(rg_context *ctx, rg_tensor *out, rg_dtype dtype, int rank,
                                 const int64_t *shape, rg_error *err);
/* Allocates a tensor on the context's device and copies `x` into it. */
RG_API rg_status rg_to_device(rg_context *ctx, rg_tensor *out, const rg_tensor *x, rg_error *err);
/* Releases the storage behind `t`, once for all its views, and zeroes `t`. Queued work on it still
 * completes. Accepts NULL, a zeroed tensor and a view of the caller's own memory. */
RG_API void rg_tensor_free(rg_tensor *t);

typedef enum rg_scalar_kind { RG_SCALAR_INT, RG_SCALAR_UINT, RG_SCALAR_FLOAT } rg_scalar_kind;

/* A fill value. It is converted exactly, and one that the target type cannot hold is an error;
 * float types round to nearest. A zeroed scalar is 0. */
typedef struct rg_scalar {
    rg_scalar_kind kind;
    union {
        int64_t i;
        uint64_t u;
        double f;
    } as;
} rg_scalar;

/* clang-format off */
#define RG_ZERO {RG_SCALAR_INT, {0}}
/* clang-format on */

RG_API rg_scalar rg_int(int64_t value);
RG_API rg_scalar rg_uint(uint64_t value);
RG_API rg_scalar rg_float(double value);

/* out = x, which has the same type and broadcasts to `out`. Either may be on the device, so this is
 * also how tensors are uploaded and read back. */
RG_API rg_status rg_copy(rg_context *ctx, const rg_tensor *out, const rg_tensor *x, rg_error *err);

/* out = x, of the same shape, in out's type. Floats round to nearest even, and toward zero into an
 * integer type; a value that does not fit an integer type is an error. Non-zero values are true. */
RG_API rg_status rg_cast(rg_context *ctx, const rg_tensor *out, const rg_tensor *x, rg_error *err);

/* Sets every element of `out`. */
RG_API rg_status rg_fill(rg_context *ctx, const rg_tensor *out, rg_scalar value, rg_error *err);

RG_END_DECLS
#endif
