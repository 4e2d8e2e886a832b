/* The first-use validators of the segmented copy. */
#include "primitives/segmented_copy_plan.h"
#include "primitives/sequence_list.h"
#include "runtime/validation.h"

enum { SEGMENT_COUNT = 12, MAX_LENGTH = 15, ROW_COUNT = SEGMENT_COUNT * MAX_LENGTH };

#define CREATE_TENSOR(validation, kind, dtype, ...)                                                \
    rg_create_test_tensor(validation, kind, dtype,                                                 \
                          (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),               \
                          (int64_t[]){__VA_ARGS__})

/* Rows of 7 bytes give sources every alignment, and rows of 48 bytes are whole vectors. */
typedef struct {
    rg_dtype dtype, out_dtype, index_dtype;
    int64_t column_count;
    int64_t column_stride, row_stride; /* in elements; 0 and 0 for a row-major source */
} copy_case;

static const copy_case dense_cases[] = {{RG_UINT8, RG_UINT8, RG_INT32, 7, 0, 0},
                                        {RG_INT16, RG_INT16, RG_INT64, 3, 0, 0},
                                        {RG_INT32, RG_INT32, RG_INT64, 3, 0, 0},
                                        {RG_INT64, RG_INT64, RG_INT32, 6, 1, 7}};
enum { DENSE_CASE_COUNT = sizeof dense_cases / sizeof *dense_cases };

static const rg_tensor *create_source(rg_validation *validation, copy_case test_case,
                                      int64_t row_count)
{
    const int64_t row_stride = rg_max(test_case.row_stride, test_case.column_count);
    const rg_test_data kind =
        test_case.dtype == test_case.out_dtype ? RG_DATA_BITS : RG_DATA_INDICES;
    return CREATE_TENSOR(validation, rg_is_float(test_case.dtype) ? RG_DATA_BITS : kind,
                         test_case.dtype, row_count, row_stride);
}

/* The columns of `source` that a case reads. */
static rg_tensor get_source_view(const rg_tensor *source, copy_case test_case)
{
    rg_tensor view = *source;
    view.shape[1] = test_case.column_count;
    view.strides[1] = rg_max(test_case.column_stride, 1);
    return view;
}

static const rg_tensor *create_offsets(rg_validation *validation, rg_dtype dtype, int64_t count)
{
    return CREATE_TENSOR(validation, RG_DATA_OFFSETS, dtype, count);
}

/* Odd variants read slices with a shift, and pad on the left. */
static void copy_to_padded(rg_call *call, rg_validation *validation, copy_case test_case,
                           int variant, int64_t row_count)
{
    const rg_tensor values =
        get_source_view(create_source(validation, test_case, row_count), test_case);
    const int64_t segment_count = SEGMENT_COUNT / (1 + variant % 2);
    const rg_segmented_copy copy = {
        .segment_count = segment_count,
        .out = CREATE_TENSOR(validation, RG_DATA_BITS, test_case.out_dtype, segment_count, 11,
                             test_case.column_count),
        .values = &values,
        .layout = variant % 2 ? RG_SOURCE_SLICES : RG_SOURCE_OFFSETS,
        .ranges = rg_bind_input(
            call, create_offsets(validation, test_case.index_dtype, SEGMENT_COUNT + 1)),
        .shift = (int64_t)9 * (variant % 2),
        .side = variant % 2 ? RG_SIDE_LEFT : RG_SIDE_RIGHT,
        .overflow = variant < 2 ? RG_OVERFLOW_KEEP_START : RG_OVERFLOW_KEEP_END,
        .fill = rg_repeat_element(0x11, 1),
        .before = rg_repeat_element(0x22, 1)};
    rg_copy_segments(call, &copy);
}

static void copy_to_packed(rg_call *call, rg_validation *validation, copy_case test_case,
                           rg_source_layout layout)
{
    rg_tensor values =
        get_source_view(create_source(validation, test_case, (int64_t)2 * ROW_COUNT), test_case);
    if (layout == RG_SOURCE_PADDED)
        values = rg_tensor_reshape(&values, 3,
                                   (int64_t[]){SEGMENT_COUNT, MAX_LENGTH, test_case.column_count});
    rg_segmented_copy copy = {.segment_count = SEGMENT_COUNT,
                              .out = CREATE_TENSOR(validation, RG_DATA_BITS, test_case.out_dtype,
                                                   ROW_COUNT, test_case.column_count),
                              .is_packed = true,
                              .values = &values,
                              .layout = layout,
                              .side = layout == RG_SOURCE_PADDED ? RG_SIDE_LEFT : RG_SIDE_RIGHT};
    copy.count = CREATE_TENSOR(validation, RG_DATA_BITS, test_case.index_dtype, 1);
    copy.offsets =
        rg_bind_input(call, create_offsets(validation, test_case.index_dtype, SEGMENT_COUNT + 1));
    copy.ranges =
        rg_bind_input(call, create_offsets(validation, RG_INT64, (int64_t)2 * SEGMENT_COUNT));
    if (layout == RG_SOURCE_SLICES && test_case.index_dtype == RG_INT64) {
        copy.ranges_fill_segments = true;
        copy.layout = RG_SOURCE_OFFSETS;
        copy.ranges = copy.offsets;
    }
    rg_copy_segments(call, &copy);
}

/* Pads a list, and joins as many parts as a launch has sources. */
static void copy_lists(rg_call *call, rg_validation *validation, copy_case test_case)
{
    enum { COUNT = RG_MAX_SOURCE_BUFFERS };
    rg_tensor sequences[COUNT];
    rg_sequence_part parts[COUNT];
    for (int i = 0; i < COUNT; i++) {
        parts[i] = (rg_sequence_part){create_source(validation, test_case, i + 1), NULL};
        sequences[i] = *parts[i].values;
    }
    rg_copy_sequence_list(
        call,
        &(rg_segmented_copy){COUNT,
                             CREATE_TENSOR(validation, RG_DATA_BITS, test_case.out_dtype, COUNT,
                                           COUNT + 2, test_case.column_count),
                             .side = RG_SIDE_LEFT, .fill = rg_repeat_element(0x11, 1)},
        sequences);
    rg_join_segments(
        call,
        &(rg_segmented_copy){2,
                             CREATE_TENSOR(validation, RG_DATA_BITS, test_case.out_dtype, ROW_COUNT,
                                           test_case.column_count),
                             .is_packed = true},
        NULL, parts, COUNT);
}

void rg_validate_padded_copy(rg_call *call, rg_validation *validation)
{
    for (int i = 0; i < DENSE_CASE_COUNT; i++)
        copy_to_padded(call, validation, dense_cases[i], i, ROW_COUNT);
}

void rg_validate_packed_copy(rg_call *call, rg_validation *validation)
{
    copy_to_packed(call, validation, dense_cases[0], RG_SOURCE_SLICES);
    copy_to_packed(call, validation, dense_cases[1], RG_SOURCE_PADDED);
    copy_to_packed(call, validation, dense_cases[1], RG_SOURCE_SLICES);
    copy_to_packed(call, validation, dense_cases[2], RG_SOURCE_REPEATED);
    copy_to_packed(call, validation, dense_cases[3], RG_SOURCE_SLICES);
}

void rg_validate_list_copy(rg_call *call, rg_validation *validation)
{
    copy_lists(call, validation, dense_cases[0]);
}

void rg_validate_element_copy(rg_call *call, rg_validation *validation)
{
    static const rg_dtype conversions[][2] = {
        {RG_UINT8, RG_INT32},     {RG_UINT8, RG_INT64},      {RG_UINT16, RG_INT32},
        {RG_UINT16, RG_INT64},    {RG_INT16, RG_INT64},      {RG_INT32, RG_INT64},
        {RG_UINT32, RG_INT64},    {RG_INT64, RG_INT32},      {RG_FLOAT32, RG_BFLOAT16},
        {RG_INT8, RG_FLOAT16},    {RG_BFLOAT16, RG_FLOAT32}, {RG_FLOAT16, RG_BOOL},
        {RG_FLOAT64, RG_FLOAT16}, {RG_INT64, RG_FLOAT64}};
    const int count =
        (int)(sizeof conversions / sizeof *conversions) - (validation->has_fp64 ? 0 : 2);
    for (int i = 0; i < count; i++)
        copy_to_padded(call, validation,
                       (copy_case){conversions[i][0], conversions[i][1], RG_INT32 + i % 2, 2, 0, 0},
                       i % 4, ROW_COUNT);
    /* The source is too large to be made dense. */
    copy_to_padded(call, validation, (copy_case){RG_INT16, RG_INT16, RG_INT64, 3, 2, 7}, 0,
                   (int64_t)2 * ROW_COUNT);
    copy_to_packed(call, validation, (copy_case){RG_UINT16, RG_INT64, RG_INT32, 3, 0, 0},
                   RG_SOURCE_SLICES);
    copy_lists(call, validation, (copy_case){RG_UINT16, RG_INT64, RG_INT32, 1, 0, 0});
}

void rg_validate_cpu_copy(rg_call *call, rg_validation *validation)
{
    for (int streams = 0; streams <= 1; streams++) {
        call->uses_streaming_stores = streams;
        if (validation->options[0]) {
            rg_validate_element_copy(call, validation);
        } else {
            rg_validate_padded_copy(call, validation);
            rg_validate_packed_copy(call, validation);
            rg_validate_list_copy(call, validation);
        }
    }
}
