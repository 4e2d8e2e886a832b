/* The public functions that construct views. */
#include "base/tensor.h"

#include <string.h>

/* These functions have no rg_error, so an invalid view carries its cause to the call that rejects
 * it: rank is -1, offset is this tag, and the message replaces shape and strides. */
#define INVALID_VIEW_TAG INT64_C(-0x7267766965770001)
#define MESSAGE_OFFSET offsetof(rg_tensor, shape)

static rg_tensor make_invalid_view(const char *function, const rg_error *err)
{
    rg_tensor view = {.offset = INVALID_VIEW_TAG, .rank = -1};
    snprintf((char *)&view + MESSAGE_OFFSET, sizeof view - MESSAGE_OFFSET, "%.24s: %.228s",
             function, err->message);
    return view;
}

static bool has_cause(const rg_tensor *t)
{
    return t && t->rank == -1 && t->offset == INVALID_VIEW_TAG;
}

void rg_describe_invalid_view(const rg_tensor *t, const char *name, rg_error *err)
{
    if (!has_cause(t))
        rg_error_set(err, RG_ERROR_VALUE, "%s is not a valid view: its rank is %d", name, t->rank);
    else
        rg_error_set(err, RG_ERROR_VALUE, "%s is not a valid view: %.*s", name,
                     (int)(sizeof *t - MESSAGE_OFFSET), (const char *)t + MESSAGE_OFFSET);
}

/* A view of an invalid view keeps the first cause. */
static rg_tensor propagate_failure(const char *function, const rg_tensor *t, const rg_error *err)
{
    return has_cause(t) ? *t : make_invalid_view(function, err);
}

static rg_status check_shape(int rank, const int64_t *shape, rg_error *err)
{
    RG_REQUIRE(err, rank >= 0 && rank <= RG_MAX_RANK, "rank is %d, but must be from 0 to %d", rank,
               RG_MAX_RANK);
    RG_REQUIRE(err, shape || rank == 0, "shape is NULL, but rank is %d", rank);
    return RG_OK;
}

rg_tensor rg_tensor_host(const void *data, rg_dtype dtype, int rank, const int64_t *shape)
{
    rg_error err;
    if (check_shape(rank, shape, &err) != RG_OK)
        return make_invalid_view(__func__, &err);
    rg_tensor view;
    rg_tensor_describe(&view, dtype, rank, shape);
    view.data = (void *)data;
    return view;
}

rg_tensor rg_vector(const void *data, rg_dtype dtype, int64_t length)
{
    return rg_tensor_host(data, dtype, 1, &length);
}

rg_tensor rg_matrix(const void *data, rg_dtype dtype, int64_t rows, int64_t columns)
{
    return rg_tensor_host(data, dtype, 2, (const int64_t[]){rows, columns});
}

rg_tensor rg_count(int64_t *count)
{
    return rg_tensor_host(count, RG_INT64, 0, NULL);
}

/* Validates `t`, and makes a negative `*axis` non-negative. */
static rg_status resolve_axis(int *axis, const char *name, const rg_tensor *t, rg_error *err)
{
    rg_extent extent;
    RG_TRY(rg_tensor_check(t, "t", &extent, err));
    RG_REQUIRE(err, *axis >= -t->rank && *axis < t->rank, "%s is %d, but t has rank %d", name,
               *axis, t->rank);
    *axis += *axis < 0 ? t->rank : 0;
    return RG_OK;
}

/* The strides of an empty tensor are not validated, so its offset stays. */
static rg_tensor narrow_axis(const rg_tensor *t, int axis, int64_t start, int64_t stop)
{
    rg_tensor view = *t;
    view.shape[axis] = stop - start;
    if (rg_tensor_elements(&view) > 0)
        view.offset += start * t->strides[axis] * rg_element_size(t->dtype);
    return view;
}

static rg_status check_slice(const rg_tensor *t, int *axis, int64_t start, int64_t stop,
                             rg_error *err)
{
    RG_TRY(resolve_axis(axis, "axis", t, err));
    RG_REQUIRE(err, start >= 0 && start <= stop && stop <= t->shape[*axis],
               "start is %" PRId64 " and stop is %" PRId64
               ", but axis %d needs 0 <= start <= stop <= %" PRId64,
               start, stop, *axis, t->shape[*axis]);
    return RG_OK;
}

rg_tensor rg_tensor_slice(const rg_tensor *t, int axis, int64_t start, int64_t stop)
{
    rg_error err;
    if (check_slice(t, &axis, start, stop, &err) != RG_OK)
        return propagate_failure(__func__, t, &err);
    return narrow_axis(t, axis, start, stop);
}

static rg_status resolve_index(const rg_tensor *t, int *axis, int64_t *index, rg_error *err)
{
    RG_TRY(resolve_axis(axis, "axis", t, err));
    const int64_t size = t->shape[*axis];
    RG_REQUIRE(err, *index >= -size && *index < size,
               "index is %" PRId64 ", but axis %d has size %" PRId64, *index, *axis, size);
    *index += *index < 0 ? size : 0;
    return RG_OK;
}

rg_tensor rg_tensor_select(const rg_tensor *t, int axis, int64_t index)
{
    rg_error err;
    if (resolve_index(t, &axis, &index, &err) != RG_OK)
        return propagate_failure(__func__, t, &err);
    rg_tensor view = narrow_axis(t, axis, index, index + 1);
    view.rank--;
    for (int d = axis; d < view.rank; d++) {
        view.shape[d] = t->shape[d + 1];
        view.strides[d] = t->strides[d + 1];
    }
    return view;
}

rg_tensor rg_tensor_transpose(const rg_tensor *t, int axis0, int axis1)
{
    rg_error err;
    if (resolve_axis(&axis0, "axis0", t, &err) != RG_OK ||
        resolve_axis(&axis1, "axis1", t, &err) != RG_OK)
        return propagate_failure(__func__, t, &err);
    rg_tensor view = *t;
    view.shape[axis0] = t->shape[axis1];
    view.shape[axis1] = t->shape[axis0];
    view.strides[axis0] = t->strides[axis1];
    view.strides[axis1] = t->strides[axis0];
    return view;
}

/* A row-major view of `shape` that starts at the first element of `t`. */
static rg_status replace_shape(rg_tensor *view, const rg_tensor *t, int rank, const int64_t *shape,
                               rg_error *err)
{
    rg_extent extent;
    RG_TRY(rg_tensor_check(t, "t", &extent, err));
    RG_TRY(check_shape(rank, shape, err));
    for (int d = 0; d < rank; d++)
        RG_REQUIRE(err, shape[d] >= 0, "shape[%d] is %" PRId64 ", but must be at least 0", d,
                   shape[d]);
    rg_tensor_describe(view, t->dtype, rank, shape);
    view->data = t->data;
    view->buffer = t->buffer;
    view->offset = t->offset;
    return RG_OK;
}

static rg_status reshape_view(rg_tensor *view, const rg_tensor *t, int rank, const int64_t *shape,
                              rg_error *err)
{
    rg_extent extent;
    RG_TRY(replace_shape(view, t, rank, shape, err));
    RG_REQUIRE(err, rg_tensor_is_contiguous(t),
               "t must be contiguous, but has shape %s and strides %s; copy it first", RG_SHAPE(t),
               rg_shape_format(t->rank, t->strides).text);
    RG_REQUIRE(err,
               rg_tensor_check(view, "t", &extent, NULL) == RG_OK &&
                   extent.high <= rg_tensor_extent(t).high,
               "shape %s has more elements than the %" PRId64 " of t", RG_SHAPE(view),
               rg_tensor_elements(t));
    return RG_OK;
}

rg_tensor rg_tensor_reshape(const rg_tensor *t, int rank, const int64_t *shape)
{
    rg_tensor view;
    rg_error err;
    if (reshape_view(&view, t, rank, shape, &err) != RG_OK)
        return propagate_failure(__func__, t, &err);
    return view;
}

rg_tensor rg_tensor_broadcast(const rg_tensor *t, int rank, const int64_t *shape)
{
    rg_tensor view;
    rg_error err;
    if (replace_shape(&view, t, rank, shape, &err) != RG_OK ||
        rg_broadcast(view.strides, t, "t", rank, shape, &err) != RG_OK)
        return propagate_failure(__func__, t, &err);
    return view;
}
