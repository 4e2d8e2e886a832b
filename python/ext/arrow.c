/* Arrow arrays as tensors, and Arrow list arrays as lists of sequences.
 *
 * A "tensor type" is a primitive type inside any number of fixed-size lists, each of which adds a
 * dimension. Row numbers are relative to an array's own offset. */
#include "arrays.h"
#include "arrow_import.h"

static bool is_fixed_size_list(const arrow_schema *schema)
{
    return strncmp(schema->format, "+w:", 3) == 0;
}

static int64_t get_list_size(const arrow_schema *schema)
{
    return strtoll(schema->format + 3, NULL, 10);
}

static bool is_list(const arrow_schema *schema)
{
    return strcmp(schema->format, "+l") == 0 || strcmp(schema->format, "+L") == 0 ||
           is_fixed_size_list(schema);
}

/* The row of the child array at which `row` of a list array starts. */
static int64_t get_list_offset(const arrow_schema *schema, const arrow_array *array, int64_t row)
{
    row += array->offset;
    if (is_fixed_size_list(schema))
        return row * get_list_size(schema);
    /* The offsets need not be aligned. */
    const char *offsets = array->buffers[1];
    if (schema->format[1] == 'L') {
        int64_t offset;
        memcpy(&offset, offsets + row * (int64_t)sizeof offset, sizeof offset);
        return offset;
    }
    int32_t offset;
    memcpy(&offset, offsets + row * (int64_t)sizeof offset, sizeof offset);
    return offset;
}

static bool get_bit(const uint8_t *bitmap, int64_t index)
{
    return bitmap[index >> 3] >> (index & 7) & 1;
}

/* The first row in [begin, end) that is null or contains a null, or `end` if there is none. */
static int64_t find_null(const arrow_schema *schema, const arrow_array *array, int64_t begin,
                         int64_t end)
{
    if (begin >= end || strcmp(schema->format, "n") == 0)
        return begin;
    /* A union has no validity bitmap, and its null_count is 0. */
    if (array->null_count != 0 && array->buffer_count > 0 && array->buffers[0])
        for (int64_t row = begin; row < end; row++)
            if (!get_bit(array->buffers[0], array->offset + row))
                end = row;

    if (is_list(schema)) {
        const int64_t child_end = get_list_offset(schema, array, end);
        const int64_t child_row = find_null(schema->children[0], array->children[0],
                                            get_list_offset(schema, array, begin), child_end);
        if (child_row < child_end)
            for (end = begin; get_list_offset(schema, array, end + 1) <= child_row;)
                end++;
    } else if (strcmp(schema->format, "+s") == 0) {
        for (int64_t i = 0; i < array->child_count; i++)
            end = find_null(schema->children[i], array->children[i], array->offset + begin,
                            array->offset + end) -
                  array->offset;
    }
    return end;
}

/* Whether the dictionary of a dictionary-encoded or run-end-encoded array has a null. */
static bool has_encoded_null(const arrow_schema *schema, const arrow_array *array)
{
    const bool has_runs = strcmp(schema->format, "+r") == 0;
    const arrow_schema *type = has_runs ? schema->children[1] : schema->dictionary;
    const arrow_array *values = has_runs ? array->children[1] : array->dictionary;
    return type && find_null(type, values, 0, values->length) < values->length;
}

/* Returns the number of rows in all chunks. */
static int64_t reject_nulls(py_call *call, const char *name, const arrow_column *column)
{
    int64_t row_count = 0;
    for (Py_ssize_t i = 0; i < column->chunk_count && !call->failed; i++) {
        const arrow_array *chunk = column->chunks[i];
        const int64_t row = find_null(column->schema, chunk, 0, chunk->length);
        if (row < chunk->length)
            py_fail(call, PyExc_ValueError,
                    "%s has an Arrow null in row %lld; fill or drop the nulls first", name,
                    (long long)row_count + row);
        else if (has_encoded_null(column->schema, chunk))
            py_fail(call, PyExc_ValueError,
                    "%s has an Arrow null among its encoded values; fill or drop the nulls first",
                    name);
        row_count += chunk->length;
    }
    return row_count;
}

/* Describes `row_count` rows of a tensor type. False for any other type. */
static bool make_spec(const arrow_schema *schema, int64_t row_count, rg_tensor *spec)
{
    static const char formats[RG_DTYPE_COUNT] = {
        [RG_BOOL] = 'b',   [RG_INT8] = 'c',    [RG_INT16] = 's',   [RG_INT32] = 'i',
        [RG_INT64] = 'l',  [RG_UINT8] = 'C',   [RG_UINT16] = 'S',  [RG_UINT32] = 'I',
        [RG_UINT64] = 'L', [RG_FLOAT16] = 'e', [RG_FLOAT32] = 'f', [RG_FLOAT64] = 'g',
    };
    *spec = (rg_tensor){.rank = 1, .shape = {row_count}};
    for (; is_fixed_size_list(schema) && spec->rank < RG_MAX_RANK; schema = schema->children[0])
        spec->shape[spec->rank++] = get_list_size(schema);
    if (schema->dictionary || strlen(schema->format) != 1)
        return false;
    /* Arrow infers its null type for an empty list, which is int64 here. */
    const char *match =
        memchr(formats, schema->format[0] == 'n' ? 'l' : schema->format[0], sizeof formats);
    if (match)
        spec->dtype = (rg_dtype)(match - formats);
    return match != NULL;
}

/* Gives `view`, a spec of a tensor type, the rows from `begin`. Booleans are unpacked from bits. */
static void read_rows(py_call *call, const char *name, const arrow_schema *schema,
                      const arrow_array *array, int64_t begin, rg_tensor *view)
{
    static int64_t no_element;
    *view = rg_tensor_host(&no_element, view->dtype, view->rank, view->shape);
    const int64_t element_count = rg_tensor_elements(view);
    if (element_count == 0 || call->failed)
        return;
    for (; is_fixed_size_list(schema); schema = schema->children[0], array = array->children[0])
        begin = get_list_offset(schema, array, begin);
    begin += array->offset;
    if (view->dtype == RG_BOOL) {
        bool *values = view->data = py_allocate_scratch(call, element_count, sizeof *values);
        for (int64_t i = 0; values && i < element_count; i++)
            values[i] = get_bit(array->buffers[1], begin + i);
        return;
    }
    const int element_size = rg_dtype_size(view->dtype);
    view->data = (char *)array->buffers[1] + begin * element_size;
    for (int i = 0; i < view->rank; i++)
        view->strides[i] *= element_size;
    py_align_view(call, name, false, view);
}

static void concatenate_chunks(py_call *call, const char *name, const arrow_column *column,
                               rg_tensor *view)
{
    const size_t element_size = (size_t)rg_dtype_size(view->dtype);
    char *next = py_allocate_scratch(call, rg_tensor_elements(view), element_size);
    *view = rg_tensor_host(next, view->dtype, view->rank, view->shape);
    for (Py_ssize_t i = 0; i < column->chunk_count; i++) {
        rg_tensor chunk = *view;
        chunk.shape[0] = column->chunks[i]->length;
        read_rows(call, name, column->schema, column->chunks[i], 0, &chunk);
        if (call->failed)
            return;
        const size_t byte_count = (size_t)rg_tensor_elements(&chunk) * element_size;
        memcpy(next, chunk.data, byte_count);
        next += byte_count;
    }
}

bool py_read_arrow(py_call *call, const char *name, PyObject *object, rg_tensor *view)
{
    const arrow_column column = py_import_arrow(call, name, object);
    if (!call->failed && is_list(column.schema) && !is_fixed_size_list(column.schema))
        py_fail(call, PyExc_TypeError,
                "%s is an Arrow list array, whose rows may differ in length; pass its values and "
                "offsets",
                name);
    const int64_t row_count = reject_nulls(call, name, &column);
    if (call->failed)
        return true;
    if (!make_spec(column.schema, row_count, view))
        return false;
    if (column.chunk_count == 1)
        read_rows(call, name, column.schema, column.chunks[0], 0, view);
    else
        concatenate_chunks(call, name, &column, view);
    return true;
}

/* Runs before any offset is used as an index. `first_row` is for the error message. */
static void check_list_offsets(py_call *call, const char *name, const arrow_schema *schema,
                               const arrow_array *chunk, int64_t first_row)
{
    const int64_t limit = chunk->children[0]->length;
    for (int64_t row = 0; row < chunk->length && !call->failed; row++) {
        const int64_t begin = get_list_offset(schema, chunk, row),
                      end = get_list_offset(schema, chunk, row + 1);
        if (begin < 0 || end < begin || end > limit)
            py_fail(call, PyExc_ValueError,
                    "row %lld of %s has the Arrow offsets %lld and %lld, but there are %lld values",
                    (long long)first_row + row, name, (long long)begin, (long long)end,
                    (long long)limit);
    }
}

static void split_chunk(py_call *call, const char *name, const arrow_schema *schema,
                        const arrow_array *chunk, const rg_tensor *prototype, rg_tensor *items)
{
    const int64_t first = get_list_offset(schema, chunk, 0);
    rg_tensor values = *prototype;
    values.shape[0] = get_list_offset(schema, chunk, chunk->length) - first;
    read_rows(call, name, schema->children[0], chunk->children[0], first, &values);
    call->element_count += (uint64_t)rg_tensor_elements(&values);
    for (int64_t row = 0; row < chunk->length && !call->failed; row++)
        items[row] = rg_tensor_slice(&values, 0, get_list_offset(schema, chunk, row) - first,
                                     get_list_offset(schema, chunk, row + 1) - first);
}

bool py_read_arrow_sequences(py_call *call, const char *name, PyObject *object,
                             py_sequences *sequences)
{
    const arrow_column column = py_import_arrow(call, name, object);
    if (call->failed)
        return true;
    rg_tensor *prototype = py_allocate_view(call);
    if (!is_list(column.schema) || !make_spec(column.schema->children[0], 0, prototype))
        return false;
    int64_t row_count = 0;
    for (Py_ssize_t i = 0; i < column.chunk_count; row_count += column.chunks[i++]->length)
        check_list_offsets(call, name, column.schema, column.chunks[i], row_count);
    reject_nulls(call, name, &column);

    rg_tensor *items = py_allocate_scratch(call, row_count, sizeof *items), *next = items;
    for (Py_ssize_t i = 0; i < column.chunk_count && !call->failed;
         next += column.chunks[i++]->length)
        if (column.chunks[i]->length > 0)
            split_chunk(call, name, column.schema, column.chunks[i], prototype, next);
    if (call->failed)
        return true;
    *sequences = (py_sequences){.items = items, .count = row_count, .prototype = prototype};
    for (int64_t row = 0; row < row_count; row++)
        if (items[row].shape[0] > sequences->max_length)
            sequences->max_length = items[row].shape[0];
    return true;
}
