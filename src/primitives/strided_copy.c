#include "primitives/strided_copy.h"

#include "cl/common/params/strided_copy.h"
#include "cl/common/tuning.h"
#include "cl/cpu/simd.h"
#include "primitives/index_map.h"
#include "runtime/validation.h"

#include <stdlib.h>

#define CPU_SOURCE "cl/cpu/strided_copy.c"

static rg_validator validate_cpu_copy, validate_gpu_copy, validate_transpose;

RG_DEFINE_CPU_KERNEL(copy_strided, CPU_SOURCE, .validate = validate_cpu_copy);
RG_DEFINE_CPU_KERNEL(transpose_tiles, CPU_SOURCE, .validate = validate_transpose);
RG_DEFINE_GPU_KERNEL(copy_strided, "cl/gpu/strided_copy.cl", rg_gpu_copy_params,
                     .validate = validate_gpu_copy, .flags = RG_KERNEL_STREAMING);
RG_DEFINE_GPU_KERNEL(transpose_tiles, "cl/gpu/transpose.cl", rg_gpu_transpose_params,
                     .validate = validate_transpose, .flags = RG_KERNEL_STREAMING,
                     .options = {{"ELEMENT_SIZE", RG_ELEMENT_SIZES}});

/* One copy, or with `is_fill` a fill that has no source. */
typedef struct {
    rg_address destination, source;
    int element_size;
    bool is_fill;
} copy_operands;

/* Writes to `sorted` the dimensions in order of destination stride, with those strides positive,
 * and merged. Returns the element count. */
static int64_t sort_dimensions(rg_strided_iterator *sorted, rg_strided_iterator *iterator,
                               copy_operands *copy)
{
    for (int d = 0; d < iterator->rank; d++) {
        rg_iterator_dimension dimension = iterator->dim[d];
        if (dimension.a < 0 && dimension.size > 0) {
            copy->destination.offset += (dimension.size - 1) * dimension.a;
            copy->source.offset += (dimension.size - 1) * dimension.b;
            dimension = (rg_iterator_dimension){dimension.size, -dimension.a, -dimension.b};
        }
        int position = d;
        for (; position > 0 && iterator->dim[position - 1].a > dimension.a; position--)
            iterator->dim[position] = iterator->dim[position - 1];
        iterator->dim[position] = dimension;
    }
    sorted->rank = 0;
    for (int d = 0; d < iterator->rank; d++)
        rg_add_iterator_dimension(sorted, iterator->dim[d].size, iterator->dim[d].a,
                                  iterator->dim[d].b);
    return rg_finish_iterator(sorted);
}

/* The dimension that is contiguous in the source, if tiles are worth using for it; else 0. */
static int find_transposed_dimension(const rg_call *call, const rg_strided_iterator *iterator,
                                     int element_size)
{
    const rg_iterator_dimension columns = iterator->dim[0];
    if (columns.a != element_size || llabs(columns.b) <= element_size)
        return 0;
    for (int d = 1; d < iterator->rank; d++) {
        const rg_iterator_dimension rows = iterator->dim[d];
        if (rows.b == element_size &&
            (call->uses_gpu_kernels ? rg_min(columns.size, rows.size) >= RG_GPU_MIN_TRANSPOSE_SIDE
                                    : columns.size * rows.size >= RG_CPU_MIN_TRANSPOSE_AREA))
            return d;
    }
    return 0;
}

/* Returns the rank, without the padding of rg_finish_iterator. */
static int convert_dimensions(rg_operand_dimension *dimensions, const rg_strided_iterator *iterator)
{
    for (int d = 0; d < iterator->rank; d++)
        dimensions[d] =
            (rg_operand_dimension){iterator->dim[d].size, {iterator->dim[d].a, iterator->dim[d].b}};
    return iterator->dim[1].size == 1 ? 1 : (int)iterator->rank;
}

static void launch_gpu_transpose(rg_call *call, const rg_strided_iterator *iterator,
                                 const copy_operands *copy)
{
    const rg_iterator_dimension columns = iterator->dim[0], rows = iterator->dim[1];
    const int64_t side = RG_GPU_TRANSPOSE_SIDE(copy->element_size);
    rg_operand_dimension dimensions[RG_MAX_ITERATOR_RANK];
    const int rank = convert_dimensions(dimensions, iterator);
    dimensions[0] = (rg_operand_dimension){rg_ceil_div(columns.size, side),
                                           {side * columns.a, side * columns.b, side, 0}};
    dimensions[1] = (rg_operand_dimension){rg_ceil_div(rows.size, side),
                                           {side * rows.a, side * rows.b, 0, side}};
    int64_t tile_count = dimensions[0].size * dimensions[1].size;
    int64_t offset_bits = rg_get_alignment(call, copy->destination) |
                          rg_get_alignment(call, copy->source) | rows.a | columns.b |
                          (columns.size | rows.size) * copy->element_size;
    for (int d = 2; d < rank; d++) {
        tile_count *= dimensions[d].size;
        offset_bits |= iterator->dim[d].a | iterator->dim[d].b;
    }
    rg_gpu_transpose_params params = {columns.size, rows.size, rows.a, columns.b,
                                      .is_aligned = offset_bits % 16 == 0};
    const rg_address table = rg_build_index_map(call, &params.map, dimensions, rank);
    RG_LAUNCH_GPU(call, transpose_tiles, RG_BUFFERS(copy->destination, copy->source, table),
                  .params = &params, .options = {(uint8_t)copy->element_size},
                  .group_count = tile_count);
}

static void launch_cpu_transpose(rg_call *call, const rg_strided_iterator *iterator,
                                 int64_t element_count, const copy_operands *copy)
{
    rg_cpu_transpose_params params;
    params.iterator.rank = iterator->rank;
    memcpy(params.iterator.dim, iterator->dim, (size_t)iterator->rank * sizeof iterator->dim[0]);
    /* A task reads and writes spans of several cache lines. */
    const int element_size = copy->element_size;
    const int64_t column_count = iterator->dim[0].size, row_count = iterator->dim[1].size;
    const int64_t line_length = RG_CACHE_LINE / element_size,
                  side = (element_size < 4 ? 4 : 8) * line_length;
    const int64_t area = rg_max(rg_get_items_per_task(call, element_size), side * line_length);
    params.block_rows = rg_min(row_count, area / rg_min(column_count, side));
    params.block_columns = rg_max(area / rg_max(params.block_rows, 1) / side, 1) * side;
    params.column_block_count = rg_ceil_div(column_count, params.block_columns);
    params.row_block_count = rg_ceil_div(row_count, params.block_rows);
    const int64_t plane_count = element_count / (column_count * row_count);
    const int64_t block_bytes =
        rg_min(column_count, params.block_columns) * params.block_rows * element_size;
    RG_LAUNCH_CPU(call, transpose_tiles, RG_BUFFERS(copy->destination, copy->source),
                  .params = &params, .options = {(uint8_t)element_size},
                  .item_count = params.column_block_count * params.row_block_count * plane_count,
                  .items_per_task = rg_get_items_per_task(call, block_bytes));
}

static void launch_gpu_copy(rg_call *call, const rg_strided_iterator *iterator,
                            const copy_operands *copy, uint64_t pattern)
{
    const rg_vector_operands operands = {
        {copy->destination, copy->source},
        {copy->element_size, copy->is_fill ? 0 : copy->element_size}};
    rg_operand_dimension dimensions[RG_MAX_ITERATOR_RANK];
    const int rank = convert_dimensions(dimensions, iterator);
    int length = 16 / copy->element_size;
    while (length > 1 && !rg_allows_vectors(call, &operands, dimensions, rank, length))
        length /= 2;
    rg_gpu_copy_params params = {pattern, .element_size = copy->element_size};
    const int64_t group_count =
        rg_plan_vectors(call, &params.plan, dimensions, rank, length, RG_GPU_COPY_ITEM_COUNT);
    const rg_address table = rg_build_index_map(call, &params.map, dimensions, rank);
    RG_LAUNCH_GPU(call, copy_strided, RG_BUFFERS(copy->destination, copy->source, table),
                  .params = &params, .group_count = group_count);
}

static void launch_copy(rg_call *call, rg_strided_iterator *iterator, copy_operands *copy,
                        uint64_t pattern)
{
    rg_cpu_copy_params params;
    params.pattern = pattern;
    rg_iterator_dimension *dimensions = params.iterator.dim;
    const int64_t element_count = sort_dimensions(&params.iterator, iterator, copy);
    if (element_count == 0)
        return;
    const int element_size = copy->element_size;
    const int transposed = find_transposed_dimension(call, &params.iterator, element_size);
    if (transposed > 0) {
        const rg_iterator_dimension rows = dimensions[transposed];
        dimensions[transposed] = dimensions[1];
        dimensions[1] = rows;
        if (call->uses_gpu_kernels)
            launch_gpu_transpose(call, &params.iterator, copy);
        else
            launch_cpu_transpose(call, &params.iterator, element_count, copy);
    } else if (call->uses_gpu_kernels) {
        launch_gpu_copy(call, &params.iterator, copy, pattern);
    } else {
        RG_LAUNCH_CPU(call, copy_strided, RG_BUFFERS(copy->destination, copy->source),
                      .params = &params, .options = {(uint8_t)element_size},
                      .item_count = element_count,
                      .item_bytes = rg_clamp(rg_max(dimensions[0].a, llabs(dimensions[0].b)),
                                             element_size, 4 * element_size));
    }
}

void rg_copy_iterator(rg_call *call, rg_strided_iterator *iterator, int element_size,
                      rg_address destination, rg_address source)
{
    launch_copy(call, iterator, &(copy_operands){destination, source, element_size, false}, 0);
}

/* Strides are in elements, and NULL is row-major. A source_size of 0 gives source strides of 0. */
static void describe_views(rg_strided_iterator *iterator, const rg_tensor *like,
                           const int64_t *destination_strides, const int64_t *source_strides,
                           int source_size)
{
    const int element_size = rg_element_size(like->dtype);
    int64_t dense_stride = 1;
    iterator->rank = 0;
    for (int d = like->rank - 1; d >= 0; d--) {
        if (like->shape[d] != 1)
            rg_add_iterator_dimension(
                iterator, like->shape[d],
                (destination_strides ? destination_strides[d] : dense_stride) * element_size,
                (source_strides ? source_strides[d] : dense_stride) * source_size);
        dense_stride *= like->shape[d];
    }
}

void rg_copy_strided(rg_call *call, const rg_tensor *like, rg_address destination,
                     const int64_t *destination_strides, rg_address source,
                     const int64_t *source_strides)
{
    rg_strided_iterator iterator;
    const int element_size = rg_element_size(like->dtype);
    describe_views(&iterator, like, destination_strides, source_strides, element_size);
    rg_copy_iterator(call, &iterator, element_size, destination, source);
}

void rg_fill_view(rg_call *call, const rg_tensor *like, rg_address destination,
                  const int64_t *strides, uint64_t pattern)
{
    rg_strided_iterator iterator;
    describe_views(&iterator, like, strides, NULL, 0);
    launch_copy(call, &iterator,
                &(copy_operands){destination, RG_NULL_ADDRESS, rg_element_size(like->dtype), true},
                pattern);
}

/* Copies between new buffers, for dimensions whose strides are in elements. The source's first
 * element is at `source_index`; a negative one asks for a fill. */
static void copy_test_view(rg_call *call, rg_validation *validation, int element_size,
                           rg_strided_iterator iterator, int64_t source_index)
{
    int64_t destination_length = 1, source_length = rg_max(source_index, 0) + 1;
    for (int d = 0; d < iterator.rank; d++) {
        rg_iterator_dimension *dimension = &iterator.dim[d];
        destination_length += (dimension->size - 1) * dimension->a;
        source_length += (dimension->size - 1) * rg_max(dimension->b, 0);
        dimension->a *= element_size;
        dimension->b *= element_size;
    }
    copy_operands copy = {rg_create_test_buffer(validation, RG_DATA_ZEROS, RG_UINT8,
                                                (destination_length + 16) * element_size),
                          RG_NULL_ADDRESS, element_size, source_index < 0};
    if (!copy.is_fill)
        copy.source = rg_advance_address(
            rg_create_test_buffer(validation, RG_DATA_BITS, RG_UINT8, source_length * element_size),
            source_index * element_size);
    launch_copy(call, &iterator, &copy, rg_repeat_element(0x0807060504030201, element_size));
}

static void copy_test_views(rg_call *call, rg_validation *validation, int element_size)
{
    static const struct {
        int64_t rank;
        rg_iterator_dimension dimensions[5];
        int64_t source_index;
    } views[] = {
        {1, {{1111, 1, 1}}, 0},            /* vectors and a tail */
        {1, {{111, 1, 1}}, 1},             /* unaligned */
        {2, {{48, 1, 0}, {3, 64, 1}}, 0},  /* broadcast */
        {2, {{37, 1, 2}, {3, 40, 80}}, 0}, /* every other element */
        {1, {{70, 1, -1}}, 69},            /* reversed */
        {1, {{333, 1, 0}}, -1},            /* a fill */
        {1, {{33, 2, 0}}, -1},             /* a strided fill */
        {5, {{3, 2, 48}, {2, 6, 24}, {3, 12, 8}, {2, 36, 4}, {2, 72, 2}}, 0}, /* the table */
    };
    for (size_t i = 0; i < sizeof views / sizeof views[0]; i++) {
        rg_strided_iterator iterator = {.rank = views[i].rank};
        memcpy(iterator.dim, views[i].dimensions, sizeof views[i].dimensions);
        copy_test_view(call, validation, element_size, iterator, views[i].source_index);
    }
}

static void validate_cpu_copy(rg_call *call, rg_validation *validation)
{
    for (int is_streaming = 0; is_streaming < 2; is_streaming++) {
        call->uses_streaming_stores = is_streaming;
        copy_test_views(call, validation, validation->options[0]);
    }
}

static void validate_gpu_copy(rg_call *call, rg_validation *validation)
{
    for (int element_size = 1; element_size <= 8; element_size *= 2)
        copy_test_views(call, validation, element_size);
}

/* Aligned planes of more than one GPU tile, an unaligned plane, and one too narrow for a square. */
static void validate_transpose(rg_call *call, rg_validation *validation)
{
    const int element_size = validation->options[0];
    const int64_t sizes[][3] = {
        {RG_GPU_TRANSPOSE_SIDE(element_size) + 16, 16, 2}, {67, 70, 1}, {3, 99, 1}};
    for (int i = 0; i < 3; i++) {
        const int64_t columns = sizes[i][0], rows = sizes[i][1];
        call->uses_streaming_stores = i == 1;
        copy_test_view(call, validation, element_size,
                       (rg_strided_iterator){3,
                                             {{columns, 1, rows},
                                              {rows, columns, 1},
                                              {sizes[i][2], columns * rows, columns * rows}}},
                       0);
    }
}
