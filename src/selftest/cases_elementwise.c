/* Test cases and workloads of tensor.h, elementwise.h, chunking.h and layout.h. */
#include "selftest/case_macros.h"

/* clang-format off */
DEFINE_CALL(fill, OUTPUT("nd"), rg_int(1))
DEFINE_CALL(cast, OUTPUT_AS(c->dtype == RG_FLOAT32 ? RG_FLOAT16 : RG_FLOAT32, "nd"), INPUT("nd"))
DEFINE_CALL(compare, MASK_OUTPUT("nd"), INPUT("nd"), RG_COMPARE_LESS, c->variant ? INPUT("nd") : NULL, rg_int(1))
DEFINE_CALL(combine_masks, MASK_OUTPUT("nd"), MASK_AS(c->dtype, "nd"), RG_MASK_XOR, MASK("d"))
DEFINE_CALL(invert_mask, MASK_OUTPUT("nd"), MASK_AS(c->dtype, "nd"))
DEFINE_CALL(where, OUTPUT("nd"), MASK("nd"), INPUT("nd"), rg_int(0), c->variant ? INPUT("d") : NULL, rg_int(1))
DEFINE_CALL(linear, OUTPUT("nd"), INPUT("nd"), INPUT("dd"), INPUT("d"))
DEFINE_CALL(masked_linear, OUTPUT("nd"), MASKED(INPUT("nd")), MASK("n"), INPUT("dd"), INPUT("d"))
DEFINE_CALL(chunk_offsets, INTEGER_OUTPUT("N"), INTEGER_OUTPUT("B"), COUNT, MASK("n"), OFFSETS)
/* clang-format on */

enum { COPY_PLAIN, COPY_BROADCAST, COPY_TRANSPOSE, COPY_PERMUTE, COPY_VARIANT_COUNT };

DEFINE_CASE(copy)
{
    if (c->variant < COPY_TRANSPOSE)
        return CALL(copy, OUTPUT("nd"), INPUT(c->variant == COPY_PLAIN ? "nd" : "d"));
    const bool is_matrix = c->variant == COPY_TRANSPOSE;
    const rg_tensor x =
        rg_tensor_transpose(INPUT(is_matrix ? "nd" : "ndc"), !is_matrix, !is_matrix + 1);
    return CALL(copy, OUTPUT(is_matrix ? "dn" : "ncd"), &x);
}

static const int64_t grid_shape[] = {30, 50, 70, 90};

DEFINE_CASE(idx2crd)
{
    const rg_tuple shape = rg_tuple_ints(4, grid_shape);
    const int64_t size = grid_shape[0] * grid_shape[1] * grid_shape[2] * grid_shape[3];
    return CALL(idx2crd, INTEGER_OUTPUT("n4"), INDICES("n", size), &shape, NULL, RG_LEX);
}

DEFINE_CASE(crd2idx)
{
    const rg_tuple shape = rg_tuple_ints(4, grid_shape);
    return CALL(crd2idx, INTEGER_OUTPUT("n"), INDICES("n4", grid_shape[0]), &shape, NULL, RG_LEX);
}

/* From a row-major matrix to a column-major one, or to row-major tiles of up to 32 x 32. */
enum { TO_COLUMN_MAJOR, TO_TILES, LAYOUT_VARIANT_COUNT };

static int64_t choose_tile_extent(int64_t extent)
{
    int64_t tile = 32;
    while (extent % tile != 0)
        tile /= 2;
    return tile;
}

DEFINE_CASE(layout_copy)
{
    const int64_t n = EXTENT('n'), d = EXTENT('d');
    const int64_t height = choose_tile_extent(n), width = choose_tile_extent(d);
    const rg_tuple shape =
        rg_tuple_ints(4, (const int64_t[]){n / height, height, d / width, width});
    const int64_t strides[][4] = {[TO_COLUMN_MAJOR] = {height, 1, n * width, n},
                                  [TO_TILES] = {height * d, width, height * width, 1}};
    const rg_layout source = {shape, rg_tuple_ints(4, (const int64_t[]){height * d, d, width, 1}),
                              RG_LEX};
    const rg_layout destination = {shape, rg_tuple_ints(4, strides[c->variant]), RG_LEX};
    return CALL(layout_copy, OUTPUT("e"), &destination, INPUT("e"), &source);
}

DEFINE_CASE(boundary_logprobs)
{
    /* Near the default min_prob, the logarithm would magnify one rounding past any tolerance. */
    rg_logprob_options options = RG_LOGPROB_DEFAULTS;
    options.min_prob = 0.05;
    options.previous = INPUT("bd");
    return CALL(boundary_logprobs, OUTPUT("n"), INPUT("nd"), OFFSETS, INPUT("dd"), INPUT("dd"),
                &options);
}

DEFINE_CASE(segment_ema)
{
    /* With p = 0.5 the average neither overflows nor becomes subnormal. */
    const rg_tensor *p = INPUT("n");
    if (!c->is_repeat)
        RG_TRY(CALL(fill, p, rg_float(0.5)));
    return CALL(segment_ema, OUTPUT("nd"), INPUT("nd"), p, OFFSETS, INPUT("bd"));
}

#define MATRIX_PRODUCT                                                                             \
    BLAS_TYPES, .is_matrix_product = true, .max_row_count = 3000, .max_row_length = 128

static const rg_catalog_entry entries[] = {
    ENTRY(copy, ANY_TYPE, .variant_count = COPY_VARIANT_COUNT),
    ENTRY(cast, ANY_TYPE),
    ENTRY(fill, ANY_TYPE),
    ENTRY(compare, ANY_TYPE, .variant_count = 2),
    ENTRY(combine_masks, INTEGER_TYPES | 1 << RG_BOOL),
    ENTRY(invert_mask, INTEGER_TYPES | 1 << RG_BOOL),
    ENTRY(where, ANY_TYPE, .variant_count = 2),
    ENTRY(idx2crd, INDEX_TYPES),
    ENTRY(crd2idx, INDEX_TYPES),
    ENTRY(layout_copy, ANY_TYPE, .variant_count = LAYOUT_VARIANT_COUNT),
    ENTRY(linear, MATRIX_PRODUCT),
    ENTRY(masked_linear, MATRIX_PRODUCT),
    ENTRY(boundary_logprobs, MATRIX_PRODUCT),
    ENTRY(chunk_offsets, INDEX_TYPES),
    ENTRY(segment_ema, BLAS_TYPES),
    {0},
};

/* clang-format off */
static const rg_workload workloads[] = {
    WORKLOAD("copy/transpose", copy, COPY_TRANSPOSE, RG_FLOAT32, .row_count = 4096, .row_length = 4096),
    WORKLOAD("copy/float16", copy, COPY_TRANSPOSE, RG_FLOAT16, .row_count = 4096, .row_length = 4096),
    WORKLOAD("copy/permute", copy, COPY_PERMUTE, RG_FLOAT32, .row_count = 32, .row_length = 64, .depth = 8192),
    WORKLOAD("layout_copy", layout_copy, TO_TILES, RG_FLOAT32, .row_count = 4096, .row_length = 4096),
    WORKLOAD("idx2crd", idx2crd, 0, RG_INT64, .row_count = 4 * MEBI),
    WORKLOAD("masked_linear", masked_linear, 0, RG_FLOAT32, .row_count = 65536, .row_length = 256, .true_percent = 25),
    WORKLOAD("linear", linear, 0, RG_FLOAT32, .row_count = 65536, .row_length = 256),
    {0},
};
/* clang-format on */

const rg_catalog_topic rg_elementwise_cases = {entries, workloads};
