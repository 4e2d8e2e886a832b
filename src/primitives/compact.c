#include "primitives/compact.h"

#include "cl/common/tuning.h"
#include "primitives/compact_validation.h"

#define CPU_SOURCE "cl/cpu/compact.c"
#define DEFINE_ELEMENT_KERNEL(name, sizes, ...)                                                    \
    RG_DEFINE_GPU_KERNEL(name, "cl/gpu/compact_elements.cl", rg_compact_params,                    \
                         .options = {{"ELEMENT_SIZE", sizes}}, __VA_ARGS__)
#define DEFINE_ROW_KERNEL(name, ...)                                                               \
    RG_DEFINE_GPU_KERNEL(name, "cl/gpu/compact_rows.cl", rg_compact_params, __VA_ARGS__)

RG_DEFINE_CPU_KERNEL(get_selected, CPU_SOURCE, .validate = rg_validate_strided_get);
RG_DEFINE_CPU_KERNEL(put_selected, CPU_SOURCE, .validate = rg_validate_strided_put);
RG_DEFINE_CPU_KERNEL(list_selected, CPU_SOURCE, .validate = rg_validate_list_selected);
RG_DEFINE_CPU_KERNEL(add_selected, "cl/cpu/compact_add.c", .validate = rg_validate_add_in_dtype,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE);
RG_DEFINE_CPU_KERNEL(write_selection_offsets, CPU_SOURCE,
                     .validate = rg_validate_selection_offsets);
DEFINE_ELEMENT_KERNEL(get_selected, RG_ELEMENT_SIZES, .validate = rg_validate_get_selected,
                      .flags = RG_KERNEL_STREAMING);
DEFINE_ELEMENT_KERNEL(list_selected, 1U << 4 | 1U << 8, .validate = rg_validate_list_selected,
                      .flags = RG_KERNEL_STREAMING);
DEFINE_ELEMENT_KERNEL(put_selected, RG_ELEMENT_SIZES, .validate = rg_validate_put_selected);
DEFINE_ELEMENT_KERNEL(add_selected, RG_ELEMENT_SIZES, .validate = rg_validate_add_of_size);
DEFINE_ROW_KERNEL(copy_selected_rows, .validate = rg_validate_copy_rows,
                  .flags = RG_KERNEL_STREAMING);
DEFINE_ROW_KERNEL(copy_rows_by_short_mask, .validate = rg_validate_short_mask,
                  .flags = RG_KERNEL_STREAMING);
DEFINE_ROW_KERNEL(add_selected_rows, .validate = rg_validate_add_rows);
DEFINE_ROW_KERNEL(move_strided_rows, .validate = rg_validate_strided_rows);

/* One compaction, from its operands to its launch. */
typedef struct compaction {
    rg_compact_params params;
    rg_mask mask;
    rg_packed_rows packed;
    rg_address unpacked, total, offsets, boundaries;
    const char *offsets_name;
    rg_view_dimension dimensions[RG_MAX_RANK]; /* see rg_view_dimension */
} compaction;

static void begin_compaction(rg_call *call, compaction *c, enum rg_compact_mode mode, rg_mask mask,
                             rg_packed_rows packed, const rg_selection_counts *counts)
{
    static const rg_selection_counts no_counts;
    counts = counts ? counts : &no_counts;
    c->params = (rg_compact_params){.length = mask.length,
                                    .row_count = packed.row_count,
                                    .row_word_count = 1,
                                    .offset_count = counts->offsets ? counts->offsets->shape[0] : 0,
                                    .width = counts->width,
                                    .mode = (i32)mode,
                                    .rule = (i32)packed.rule,
                                    .invert = mask.invert};
    c->mask = mask;
    c->packed = packed;
    c->unpacked = RG_NULL_ADDRESS;
    c->total = counts->total ? rg_bind_output(call, counts->total) : RG_NULL_ADDRESS;
    c->offsets = counts->offsets ? rg_bind_output(call, counts->offsets) : RG_NULL_ADDRESS;
    c->boundaries = counts->boundaries;
    c->offsets_name = counts->offsets_name ? counts->offsets_name : packed.name;
}

/* Lists dimensions [first, last) of a view from the fastest, merged where the strides allow, and
 * returns their number. */
static int merge_dimensions(rg_view_dimension *dimensions, const rg_tensor *view, int first,
                            int last)
{
    int rank = 0;
    for (int d = last - 1; d >= first; d--) {
        if (view->shape[d] == 1)
            continue;
        const int64_t stride = view->strides[d] * rg_element_size(view->dtype);
        if (rank > 0 && stride == dimensions[rank - 1].size * dimensions[rank - 1].stride)
            dimensions[rank - 1].size *= view->shape[d];
        else
            dimensions[rank++] = (rg_view_dimension){view->shape[d], stride};
    }
    return rank;
}

/* Describes the unpacked tensor in words of one element: as it is, or as a row-major copy. */
static void describe_unpacked(compaction *c, const rg_tensor *view, bool is_row_major)
{
    rg_compact_params *params = &c->params;
    params->word_size = rg_element_size(view->dtype);
    params->row_word_count = rg_row_elements(view, c->mask.rank);
    params->unpacked_stride = params->row_word_count * params->word_size;
    params->mask_rank = params->row_rank = 0;
    if (is_row_major || params->row_word_count == 0 || params->length == 0)
        return;
    const int mask_rank = merge_dimensions(c->dimensions, view, 0, c->mask.rank);
    if (mask_rank > 0)
        params->unpacked_stride = c->dimensions[0].stride;
    params->mask_rank = mask_rank > 1 ? mask_rank : 0;
    rg_view_dimension *row_dimensions = c->dimensions + params->mask_rank;
    params->row_rank = merge_dimensions(row_dimensions, view, c->mask.rank, view->rank);
    if (params->row_rank == 1 && row_dimensions[0].stride == params->word_size)
        params->row_rank = 0;
}

/* The number of selected elements on the host, and an upper bound on a device. */
static int64_t bound_selected_count(const rg_call *call, const compaction *c)
{
    u8 *data = rg_get_host_pointer(call, c->mask.data);
    if (data) {
        const rg_mask_index index = rg_open_mask_index(data, c->mask.length, c->mask.invert);
        return rg_count_selected(&index);
    }
    return c->packed.rule == RG_ROWS_BROADCAST ? c->mask.length
                                               : rg_clamp(c->packed.row_count, 0, c->mask.length);
}

/* The rows of the array that the row kernels traverse linearly. */
static int64_t count_linear_rows(const rg_call *call, const compaction *c)
{
    return c->params.mode == RG_COMPACT_EXPAND ? c->mask.length : bound_selected_count(call, c);
}

static int64_t count_offset_entries(const rg_compact_params *params)
{
    return rg_max(params->offset_count, params->closes_offsets ? params->row_count + 1 : 0);
}

static rg_address upload_dimensions(rg_call *call, const compaction *c)
{
    const int64_t bytes =
        (c->params.mask_rank + c->params.row_rank) * (int64_t)sizeof *c->dimensions;
    rg_address address = RG_NULL_ADDRESS;
    void *table = bytes > 0 ? rg_allocate_table(call, &address, bytes) : NULL;
    if (table)
        memcpy(table, c->dimensions, (size_t)bytes);
    return address;
}

static void launch_cpu_kernels(rg_call *call, compaction *c)
{
    rg_compact_params *params = &c->params;
    const bool adds = params->mode == RG_COMPACT_ADD;
    params->moves_rows = params->row_word_count > 1 ||
                         (params->mask_rank && c->dimensions[0].size < RG_CPU_COMPACT_MIN_SEGMENT);
    rg_launch launch = {
        adds                                   ? &rg_cpu_kernel_add_selected
        : params->mode == RG_COMPACT_GET       ? &rg_cpu_kernel_get_selected
        : params->mode == RG_COMPACT_POSITIONS ? &rg_cpu_kernel_list_selected
                                               : &rg_cpu_kernel_put_selected,
        RG_BUFFERS(c->packed.data, c->unpacked, c->mask.data, upload_dimensions(call, c), c->total),
        .params = params,
        .argument_name = c->packed.name,
        .options = {(uint8_t)(adds                 ? params->dtype
                              : params->moves_rows ? 0
                                                   : params->word_size)},
        .item_count = 1, /* even with nothing to move, one task checks and writes the count */
        .column_count = 1,
        .item_bytes = params->word_size};
    if (params->row_count >= 0 && params->moves_rows) {
        launch.item_count = rg_max(count_linear_rows(call, c), 1);
        launch.column_count = params->row_word_count;
    } else if (params->row_count >= 0 && params->row_word_count == 1) {
        launch.item_count = rg_max(params->length, 1);
        launch.items_per_task =
            (rg_get_items_per_task(call, params->word_size) + 63) & ~(int64_t)63;
    }
    rg_launch_kernel(call, &launch);
    if (count_offset_entries(params) > 0)
        RG_LAUNCH_CPU(call, write_selection_offsets,
                      RG_BUFFERS(c->packed.data, c->mask.data, c->offsets, c->boundaries),
                      .params = params, .options = {launch.options[0]},
                      RG_ARGUMENT_NAMES(c->packed.name, c->offsets_name),
                      .item_count = count_offset_entries(params), .item_bytes = 16);
}

/* Enlarges the words to the most bytes, up to 16, that every address and stride allows. */
static void widen_words(const rg_call *call, compaction *c)
{
    rg_compact_params *params = &c->params;
    rg_view_dimension *fastest = params->row_rank ? &c->dimensions[params->mask_rank] : NULL;
    if (params->mode == RG_COMPACT_POSITIONS || (fastest && fastest->stride != params->word_size))
        return;
    int64_t bits = (fastest ? fastest->size : params->row_word_count) * params->word_size |
                   params->unpacked_stride | rg_get_alignment(call, c->packed.data) |
                   rg_get_alignment(call, c->unpacked);
    for (int d = 0; d < params->mask_rank + params->row_rank; d++)
        bits |= &c->dimensions[d] == fastest ? 0 : c->dimensions[d].stride;
    const int factor = (int)rg_max((bits & -bits) / params->word_size, 1);
    params->word_size *= factor;
    params->row_word_count /= factor;
    if (fastest)
        *fastest = (rg_view_dimension){fastest->size / factor, params->word_size};
}

/* The kernel for contiguous rows of one element, if there is one for this compaction. */
static const rg_kernel *choose_element_kernel(const rg_call *call, const compaction *c)
{
    const rg_compact_params *params = &c->params;
    if (c->mask.element_size || params->row_count < 0)
        return NULL;
    if (params->mode == RG_COMPACT_POSITIONS)
        return &rg_gpu_kernel_list_selected;
    if (params->row_word_count != 1 || params->mask_rank ||
        params->unpacked_stride != params->word_size)
        return NULL;
    if (params->mode == RG_COMPACT_GET)
        return rg_get_alignment(call, c->unpacked) == 16 ? &rg_gpu_kernel_get_selected : NULL;
    return params->mode == RG_COMPACT_ADD ? &rg_gpu_kernel_add_selected
                                          : &rg_gpu_kernel_put_selected;
}

static void launch_gpu_kernel(rg_call *call, compaction *c)
{
    rg_compact_params *params = &c->params;
    const bool adds = params->mode == RG_COMPACT_ADD;
    if (adds || params->row_rank)
        c->mask = rg_require_mask_index(call, c->mask);
    params->mask_element_size = c->mask.element_size;
    const rg_kernel *kernel = choose_element_kernel(call, c);
    const int element_size = kernel ? params->word_size : 0;
    int64_t item_count = params->length, tile_length = call->group_size;
    if (kernel) {
        tile_length *= params->mode == RG_COMPACT_GET || params->mode == RG_COMPACT_POSITIONS
                           ? RG_GPU_COMPACT_VECTOR_COUNT(element_size) * 16 / element_size
                           : RG_GPU_COMPACT_UPDATE_ITEM_COUNT;
    } else {
        kernel = c->mask.element_size ? &rg_gpu_kernel_copy_rows_by_short_mask
                 : params->row_rank   ? &rg_gpu_kernel_move_strided_rows
                 : adds               ? &rg_gpu_kernel_add_selected_rows
                                      : &rg_gpu_kernel_copy_selected_rows;
        widen_words(call, c);
        item_count = count_linear_rows(call, c) * params->row_word_count;
        tile_length *= RG_GPU_COMPACT_ROW_ITEM_COUNT;
        params->row_divisor =
            rg_make_divisor_32((u32)rg_clamp(params->row_word_count, 1, tile_length));
    }
    const int64_t offset_group_count = rg_ceil_div(
        count_offset_entries(params), RG_GPU_COMPACT_OFFSET_ITEM_COUNT * call->group_size);
    rg_launch_kernel(
        call,
        &(const rg_launch){
            kernel,
            RG_BUFFERS(c->packed.data, c->unpacked, c->mask.data, upload_dimensions(call, c),
                       c->total, c->offsets, c->boundaries),
            .params = params, RG_ARGUMENT_NAMES(c->packed.name, c->offsets_name),
            .options = {(uint8_t)element_size}, .needs_fp64 = adds && params->dtype == RG_FLOAT64,
            .group_count =
                rg_max(rg_max(rg_ceil_div(item_count, tile_length), offset_group_count), 1)});
}

static void launch_compaction(rg_call *call, compaction *c)
{
    if (call->uses_gpu_kernels)
        launch_gpu_kernel(call, c);
    else
        launch_cpu_kernels(call, c);
}

rg_packed_rows rg_bind_packed_output(rg_call *call, const rg_tensor *out, const char *name)
{
    return (rg_packed_rows){rg_bind_partial_output(call, out), out ? out->shape[0] : -1, name,
                            RG_ROWS_CAPACITY};
}

/* Whether a tiled copy of the whole view is faster than reading its selected rows in place. */
static bool prefers_dense_copy(const rg_call *call, const compaction *c)
{
    const rg_compact_params *params = &c->params;
    if (params->row_rank == 0 && (params->mask_rank == 0 || params->row_word_count > 1))
        return false;
    const rg_view_dimension fastest = c->dimensions[params->row_rank ? params->mask_rank : 0];
    return (fastest.stride != params->word_size || fastest.size < RG_CPU_COMPACT_MIN_SEGMENT) &&
           bound_selected_count(call, c) >= params->length / RG_COMPACT_DENSE_COPY_RATIO + 1;
}

void rg_compact_rows(rg_call *call, rg_mask mask, rg_packed_rows out, const rg_tensor *x,
                     const rg_selection_counts *counts)
{
    compaction c;
    begin_compaction(call, &c, RG_COMPACT_GET, mask, out, counts);
    describe_unpacked(&c, x, out.row_count < 0);
    if (prefers_dense_copy(call, &c)) {
        describe_unpacked(&c, x, true);
        c.unpacked = rg_bind_input(call, x);
    } else if (out.row_count >= 0) {
        c.unpacked = rg_bind_view(call, x, RG_BIND_READ);
    }
    launch_compaction(call, &c);
}

static void begin_positions(rg_call *call, compaction *c, rg_mask mask, rg_packed_rows out,
                            const rg_selection_counts *counts)
{
    begin_compaction(call, c, RG_COMPACT_POSITIONS, mask, out, counts);
    c->params.word_size = out.data.is_int32 ? 4 : 8;
    c->params.unpacked_stride = 1;
}

void rg_compact_positions(rg_call *call, rg_mask mask, rg_packed_rows out,
                          const rg_selection_counts *counts)
{
    compaction c;
    begin_positions(call, &c, mask, out, counts);
    launch_compaction(call, &c);
}

void rg_compact_offsets(rg_call *call, rg_mask mask, const rg_tensor *out, const char *name,
                        const rg_selection_counts *counts, int64_t boundary_count)
{
    compaction c;
    begin_positions(call, &c, mask,
                    (rg_packed_rows){rg_bind_output(call, out), out ? out->shape[0] - 1 : -1, name,
                                     RG_ROWS_CAPACITY},
                    counts);
    c.params.closes_offsets = out != NULL;
    c.params.boundary_count = boundary_count;
    launch_compaction(call, &c);
}

void rg_expand_rows(rg_call *call, rg_mask mask, const rg_tensor *out, rg_packed_rows values,
                    uint64_t pattern)
{
    compaction c;
    begin_compaction(call, &c, RG_COMPACT_EXPAND, mask, values, NULL);
    describe_unpacked(&c, out, true);
    c.unpacked = rg_bind_output(call, out);
    c.params.pattern = pattern;
    launch_compaction(call, &c);
}

void rg_update_selected(rg_call *call, rg_mask mask, const rg_tensor *target, const rg_tensor *rows,
                        const char *rows_name, bool has_spare_rows, bool accumulate)
{
    const rg_packed_rows packed = {rg_bind_input(call, rows), rows->shape[0], rows_name,
                                   rows->shape[0] == 1 ? RG_ROWS_BROADCAST
                                   : has_spare_rows    ? RG_ROWS_SPARE
                                                       : RG_ROWS_EXACT};
    compaction c;
    begin_compaction(call, &c, accumulate ? RG_COMPACT_ADD : RG_COMPACT_PUT, mask, packed, NULL);
    describe_unpacked(&c, target, false);
    c.unpacked = rg_bind_view(call, target, RG_BIND_UPDATE);
    /* Signed sums wrap as unsigned ones do. */
    c.params.dtype = (int)target->dtype + (rg_is_signed(target->dtype) ? RG_UINT8 - RG_INT8 : 0);
    launch_compaction(call, &c);
}
