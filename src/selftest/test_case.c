/* Creates the tensors of a test case, in its layout and on its device. */
#include "selftest/test_case.h"

#include "base/error.h"
#include "selftest/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_LENGTH = 1024, /* elements generated for one cast */
    ROW_GAP = 16,        /* elements; a pitched row keeps the alignment of a contiguous one */
    CACHE_LINE_BYTES = 64,
};

static int64_t count_selected_rows(const rg_test_case *c)
{
    int64_t count = 0;
    for (int64_t row = 0; row < c->size.row_count; row++)
        count += rg_case_generate_mask(c, row, 0);
    return count;
}

int64_t rg_case_get_extent(const rg_test_case *c, char letter)
{
    const rg_test_case_size *size = &c->size;
    switch (letter) {
    case 'n': return size->row_count;
    case 'N': return size->row_count + 1;
    case 'h': return size->row_count / 2;
    case 'd': return size->row_length;
    case 'c': return size->depth;
    case 'e': return size->row_count * size->row_length;
    case 'm': return size->index_count;
    case 'k': return size->index_count < size->row_length ? size->index_count : size->row_length;
    case 'b': return size->sequence_count;
    case 'B': return size->sequence_count + 1;
    case 'w': return c->longest_length;
    case 's': return count_selected_rows(c);
    default: return letter - '0';
    }
}

/* The arguments of rg_case_add_tensor. */
typedef struct tensor_request {
    rg_case_role role;
    rg_dtype dtype;
    int rank;
    int64_t shape[RG_MAX_RANK];
    rg_case_generator *generator;
    int64_t argument;
} tensor_request;

/* The case's index type, or int64 if it cannot represent a value of the tensor. */
static rg_dtype choose_index_type(const rg_test_case *c, const tensor_request *request)
{
    if (request->role == RG_CASE_OUTPUT)
        return c->options.result_type;
    const int value_bits = 8 * rg_dtype_size(c->options.index_type) - 1;
    int64_t count = value_bits < 31;
    for (int axis = 0; axis < request->rank; axis++)
        count *= request->shape[axis];
    for (int64_t i = 0; i < count; i++) {
        const int64_t value = request->generator(c, i, request->argument);
        if ((value < 0 ? ~value : value) >> value_bits != 0)
            return RG_INT64;
    }
    return c->options.index_type;
}

/* An unsigned tensor has 0 in place of a negative value, such as a padding index. */
static int64_t generate_integer(const rg_test_case *c, const tensor_request *request, int64_t index,
                                rg_dtype dtype)
{
    const int64_t value = request->generator(c, index, request->argument);
    return value < 0 && dtype >= RG_UINT8 && dtype <= RG_UINT64 ? 0 : value;
}

/* Fills the contiguous host tensor `out`. */
static rg_status generate_elements(rg_test_case *c, const rg_tensor *out,
                                   const tensor_request *request)
{
    const bool random_floats = !request->generator && out->dtype >= RG_FLOAT16;
    /* Operands with few bits make a matrix product exact in any order of summation. */
    const int float_bits = c->entry->is_matrix_product ? 6 : 30;
    const int integer_bits = out->dtype == RG_BOOL ? 1 : 8 * rg_dtype_size(out->dtype) - 1;
    const double scale = ldexp(1, 1 - float_bits);
    const int64_t count = rg_tensor_elements(out);
    const rg_tensor flat = rg_tensor_reshape(out, 1, &count);
    union {
        int64_t integers[CHUNK_LENGTH];
        double floats[CHUNK_LENGTH];
    } chunk;
    for (int64_t start = 0; start < count; start += CHUNK_LENGTH) {
        const int64_t length = count - start < CHUNK_LENGTH ? count - start : CHUNK_LENGTH;
        for (int64_t i = 0; i < length; i++) {
            if (request->generator)
                chunk.integers[i] = generate_integer(c, request, start + i, out->dtype);
            else if (random_floats)
                chunk.floats[i] =
                    (int32_t)(rg_case_hash(c, start + i) >> (64 - float_bits) | 1) * scale - 1;
            else
                chunk.integers[i] = (int64_t)(rg_case_hash(c, start + i) >> (64 - integer_bits));
        }
        const rg_tensor source = rg_vector(&chunk, random_floats ? RG_FLOAT64 : RG_INT64, length);
        const rg_tensor destination = rg_tensor_slice(&flat, 0, start, start + length);
        RG_TRY(rg_cast(c->host, &destination, &source, &c->error));
    }
    return RG_OK;
}

/* Sets the strides and the offset of `view`, and returns the elements that its storage needs. */
static int64_t apply_layout(rg_tensor *view, rg_test_case_layout layout)
{
    int64_t span = layout == RG_TEST_CASE_STRIDED ? 2 : 1;
    for (int i = 0; i < view->rank; i++) {
        const int axis = layout == RG_TEST_CASE_STRIDED ? i : view->rank - 1 - i;
        view->strides[axis] = span;
        span *= view->shape[axis] > 0 ? view->shape[axis] : 1;
        if (layout == RG_TEST_CASE_PITCHED && i == 0)
            span += ROW_GAP;
    }
    const int64_t first = layout == RG_TEST_CASE_UNALIGNED;
    view->offset = first * rg_dtype_size(view->dtype);
    return first + span;
}

static rg_tensor bind_view(rg_tensor view, const rg_tensor *storage)
{
    view.data = storage->data;
    view.buffer = storage->buffer;
    view.offset += storage->offset;
    return view;
}

/* Replaces the contiguous `t->host` by a vector that holds its elements in `layout`. */
static rg_status convert_layout(rg_test_case *c, rg_case_tensor *t, rg_test_case_layout layout)
{
    rg_tensor contiguous = t->host;
    t->host = (rg_tensor){0};
    const int64_t span = apply_layout(&t->view, layout);
    rg_status status = rg_tensor_alloc(c->host, &t->host, t->view.dtype, 1, &span, &c->error);
    if (status == RG_OK)
        status = rg_fill(c->host, &t->host, rg_int(1), &c->error);
    const rg_tensor view = bind_view(t->view, &t->host);
    if (status == RG_OK)
        status = rg_copy(c->host, &view, &contiguous, &c->error);
    rg_tensor_free(&contiguous);
    return status;
}

static rg_status create_tensor(rg_test_case *c, rg_case_tensor *t, const tensor_request *request)
{
    rg_error *err = &c->error;
    const rg_dtype dtype =
        request->dtype == RG_CASE_INDEX_TYPE ? choose_index_type(c, request) : request->dtype;
    RG_TRY(rg_tensor_alloc(c->host, &t->host, dtype, request->rank, request->shape, err));
    if (request->role == RG_CASE_OUTPUT)
        RG_TRY(rg_fill(c->host, &t->host, rg_int(1), err));
    else
        RG_TRY(generate_elements(c, &t->host, request));
    t->traffic = (double)rg_tensor_elements(&t->host) * rg_dtype_size(dtype) *
                 (request->role == RG_CASE_TARGET ? 2 : 1);

    t->view = t->host;
    t->view.offset = 0;
    const bool exempt = c->options.contiguous_tensors >> (t - c->tensors) & 1;
    if (c->options.layout != RG_TEST_CASE_CONTIGUOUS && !exempt)
        RG_TRY(convert_layout(c, t, c->options.layout));
    if (!c->options.staged)
        RG_TRY(rg_to_device(c->ctx, &t->device, &t->host, err));
    else if (request->role == RG_CASE_TARGET)
        RG_TRY(rg_to_device(c->host, &t->initial, &t->host, err));
    t->view = bind_view(t->view, c->options.staged ? &t->host : &t->device);
    return RG_OK;
}

static const rg_tensor invalid_tensor = {.rank = -1};

const rg_tensor *rg_case_add_tensor(rg_test_case *c, rg_case_role role, rg_dtype dtype,
                                    const char *shape, rg_case_generator *generator,
                                    int64_t argument)
{
    if (c->is_repeat)
        return &c->tensors[c->next_tensor++].view;
    if (c->status == RG_OK && c->tensor_count == RG_CASE_MAX_TENSORS)
        c->status = rg_fail(&c->error, RG_ERROR_VALUE, "the test case of %s has over %d tensors",
                            c->entry->name, RG_CASE_MAX_TENSORS);
    if (c->status != RG_OK)
        return &invalid_tensor;

    tensor_request request = {role, dtype, (int)strlen(shape), {0}, generator, argument};
    for (int axis = 0; axis < request.rank; axis++) {
        request.shape[axis] = rg_case_get_extent(c, shape[axis]);
        if (!strchr(c->used_letters, shape[axis]))
            c->used_letters[strlen(c->used_letters)] = shape[axis];
    }
    c->uses_mask |= generator == rg_case_generate_mask;
    c->uses_index_type |= dtype == RG_CASE_INDEX_TYPE;
    rg_case_tensor *t = &c->tensors[c->tensor_count++];
    c->status = create_tensor(c, t, &request);
    return c->status == RG_OK ? &t->view : &invalid_tensor;
}

static void scale_traffic(rg_test_case *c, const rg_tensor *t, double fraction)
{
    c->tensors[(const rg_case_tensor *)t - c->tensors].traffic *= fraction;
}

const rg_tensor *rg_case_mark_gathered(rg_test_case *c, const rg_tensor *t, int64_t access_count,
                                       int64_t item_length)
{
    if (c->is_repeat || c->status != RG_OK)
        return t;
    const double element_size = rg_dtype_size(t->dtype);
    const double item_bytes = fmax((double)item_length * element_size, CACHE_LINE_BYTES);
    const double tensor_bytes = fmax((double)rg_tensor_elements(t) * element_size, 1);
    scale_traffic(c, t, -expm1(-(double)access_count * item_bytes / tensor_bytes));
    return t;
}

const rg_tensor *rg_case_mark_masked(rg_test_case *c, const rg_tensor *t)
{
    if (c->is_repeat || c->status != RG_OK)
        return t;
    const double row_bytes = (double)c->size.row_length * rg_dtype_size(t->dtype);
    const double rows_per_line = fmax(1, CACHE_LINE_BYTES / row_bytes);
    scale_traffic(c, t, 1 - pow(1 - c->size.true_percent / 100.0, rows_per_line));
    return t;
}

void rg_case_mark_prefix(rg_test_case *c, const rg_tensor *t, int64_t row_count)
{
    if (!c->is_repeat && c->status == RG_OK)
        scale_traffic(c, t, (double)row_count / fmax((double)t->shape[0], 1));
}

rg_mask_state *rg_case_get_mask_state(rg_test_case *c)
{
    const rg_tensor *mask =
        rg_case_add_tensor(c, RG_CASE_INPUT, RG_BOOL, "n", rg_case_generate_mask, 0);
    if (!c->state && c->status == RG_OK) {
        c->status = rg_mask_state_create(c->ctx, &c->state, mask, &c->error);
        scale_traffic(c, mask, 1.0 / 8); /* the state has one bit for each row */
    }
    return c->state;
}

const rg_tensor *rg_case_split_sequences(rg_test_case *c, const rg_tensor *values)
{
    if (c->sequence_views || c->status != RG_OK)
        return c->sequence_views;
    const int64_t count = c->size.sequence_count;
    c->sequence_views = calloc((size_t)count, sizeof *c->sequence_views);
    if (!c->sequence_views)
        c->status =
            rg_fail(&c->error, RG_ERROR_MEMORY, "out of memory for %" PRId64 " views", count);
    for (int64_t i = 0; c->sequence_views && i < count; i++)
        c->sequence_views[i] = rg_tensor_slice(values, 0, c->offsets[i], c->offsets[i + 1]);
    return c->sequence_views;
}

void rg_case_release(rg_test_case *c)
{
    rg_mask_state_destroy(c->state);
    free(c->sequence_views);
    free(c->offsets);
    for (int i = 0; i < c->tensor_count; i++) {
        rg_tensor_free(&c->tensors[i].host);
        rg_tensor_free(&c->tensors[i].device);
        rg_tensor_free(&c->tensors[i].initial);
    }
}
