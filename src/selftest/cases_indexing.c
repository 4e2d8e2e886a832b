/* Test cases and workloads of indexing.h. */
#include "selftest/case_macros.h"

#define ROW_INDICES(shape) INDICES(shape, EXTENT('n'))
#define COLUMN_INDICES(shape) INDICES(shape, EXTENT('d'))
/* An [n, d] table of which m rows are accessed. */
#define TABLE(tensor) GATHERED(tensor, EXTENT('m'), EXTENT('d'))

/* clang-format off */
DEFINE_CALL(take_along_axis, OUTPUT("n3"), INPUT("nd"), COLUMN_INDICES("n3"), 1)
DEFINE_CALL(put_along_axis, TARGET("nd"), COLUMN_INDICES("n3"), INPUT("n3"), 1)
/* The variant is the rg_reduction. */
DEFINE_CALL(index_reduce, TABLE(TARGET("nd")), ROW_INDICES("m"), INPUT("md"), (rg_reduction)c->variant, 0)
/* clang-format on */

/* The variant is the axis. */
DEFINE_CASE(take)
{
    if (c->variant == 1)
        return CALL(take, OUTPUT("nk"), INPUT("nd"), COLUMN_INDICES("k"), 1);
    return CALL(take, OUTPUT("md"), TABLE(INPUT("nd")), ROW_INDICES("m"), 0);
}

/* x[i], x[i, j], x[:, j] and x[i, :, j]. */
enum { INDEX_ROWS, INDEX_PAIRS, INDEX_COLUMNS, INDEX_SPLIT, INDEX_VARIANT_COUNT };

DEFINE_CASE(index)
{
    rg_index_entry indices[3] = {{c->variant == INDEX_COLUMNS ? NULL : ROW_INDICES("m"), false}};
    switch (c->variant) {
    case INDEX_ROWS: return CALL(index, OUTPUT("md"), TABLE(INPUT("nd")), indices, 1);
    case INDEX_PAIRS:
        indices[1].tensor = COLUMN_INDICES("m");
        return CALL(index, OUTPUT("m"), GATHERED(INPUT("nd"), EXTENT('m'), 1), indices, 2);
    case INDEX_COLUMNS:
        indices[1].tensor = COLUMN_INDICES("3");
        return CALL(index, OUTPUT("n3"), INPUT("nd"), indices, 2);
    default:
        indices[2].tensor = INDICES("m", EXTENT('c'));
        return CALL(index, OUTPUT("md"), GATHERED(INPUT("ndc"), EXTENT('m') * EXTENT('d'), 1),
                    indices, 3);
    }
}

enum { PUT_ASSIGN, PUT_ACCUMULATE, PUT_BY_MASK, PUT_VARIANT_COUNT };

DEFINE_CASE(index_put)
{
    if (c->variant == PUT_BY_MASK) {
        const rg_index_entry mask = {MASK("n"), true};
        return CALL(index_put, TARGET("nd"), &mask, 1, INPUT("d"), false);
    }
    const rg_index_entry rows = {ROW_INDICES("m"), false};
    return CALL(index_put, TABLE(TARGET("nd")), &rows, 1, INPUT("md"),
                c->variant == PUT_ACCUMULATE);
}

/* Every fourth index is padding. */
static int64_t generate_padded_index(const rg_test_case *c, int64_t index, int64_t argument)
{
    return index % 4 == 3 ? -1 : rg_case_generate_index(c, index, argument);
}

#define PADDED_INDICES(shape, bound) INTEGERS(shape, generate_padded_index, bound)

/* A table of rows, or a cache with two or three leading dimensions. */
DEFINE_CASE(gather_rows)
{
    const int leading_rank = c->variant + 1;
    const rg_tensor *table =
        c->variant == 0 ? TABLE(INPUT("nd")) : INPUT(c->variant == 1 ? "n2d" : "n22d");
    return CALL(gather_rows, OUTPUT("md"), table, PADDED_INDICES("m", EXTENT('n') << c->variant),
                rg_int(0), leading_rank);
}

DEFINE_CASE(scatter_rows)
{
    const int leading_rank = c->variant + 1;
    const rg_tensor *table =
        c->variant == 0 ? TABLE(TARGET("nd")) : TARGET(c->variant == 1 ? "n2d" : "n22d");
    return CALL(scatter_rows, table, PADDED_INDICES("m", EXTENT('n') << c->variant), INPUT("md"),
                leading_rank);
}

DEFINE_CASE(combine_rows)
{
    return CALL(combine_rows, OUTPUT("md"), GATHERED(INPUT("nd"), EXTENT('m') * 3 / 2, EXTENT('d')),
                PADDED_INDICES("m2", EXTENT('n')), INPUT("m2"));
}

/* GPU reductions of vector rows in one tile and after a sort, and of linked rows of elements. */
static const rg_test_case_size scatter_sizes[] = {
    {.row_count = 50, .index_count = 3000}, /* a few bins */
    {.row_count = 40, .row_length = 16, .index_count = 3},
    {.row_count = 40, .row_length = 16, .index_count = 1100},
    {.row_count = 40, .row_length = 33, .index_count = 1100},
    {0},
};

static const rg_catalog_entry entries[] = {
    ENTRY(index, ANY_TYPE, .variant_count = INDEX_VARIANT_COUNT),
    ENTRY(index_put, ANY_TYPE, .variant_count = PUT_VARIANT_COUNT, .extra_sizes = scatter_sizes),
    ENTRY(take, ANY_TYPE, .variant_count = 2),
    ENTRY(take_along_axis, ANY_TYPE),
    ENTRY(put_along_axis, ANY_TYPE),
    ENTRY(index_reduce, ANY_TYPE, .variant_count = RG_REDUCE_MAX + 1, .extra_sizes = scatter_sizes),
    ENTRY(gather_rows, ANY_TYPE, .variant_count = 3),
    ENTRY(scatter_rows, ANY_TYPE, .variant_count = 3),
    ENTRY(combine_rows, FLOAT_TYPES),
    {0},
};

/* clang-format off */
static const rg_workload workloads[] = {
    WORKLOAD("take/256MB", take, 0, RG_FLOAT32, .row_count = 65536, .row_length = 1024, .index_count = 65536),
    WORKLOAD("take/rows", take, 0, RG_FLOAT32, .row_count = 50257, .row_length = 768, .index_count = 32768),
    WORKLOAD("take/float16", take, 0, RG_FLOAT16, .row_count = 50257, .row_length = 768, .index_count = 32768),
    WORKLOAD("take/decode", take, 0, RG_FLOAT16, .row_count = 50257, .row_length = 768, .index_count = 32),
    WORKLOAD("take/overhead", take, 0, RG_FLOAT32, .row_count = 8, .row_length = 2, .index_count = 4),
    WORKLOAD("index_put/decode", index_put, PUT_ASSIGN, RG_FLOAT16, .row_count = 32768, .row_length = 1024, .index_count = 32),
    WORKLOAD("scatter_rows/decode", scatter_rows, 0, RG_FLOAT16, .row_count = 32768, .row_length = 1024, .index_count = 32),
    WORKLOAD("gather_rows/float16", gather_rows, 0, RG_FLOAT16, .row_count = 32768, .row_length = 1024, .index_count = 16384),
    WORKLOAD("combine_rows/float16", combine_rows, 0, RG_FLOAT16, .row_count = 8192, .row_length = 4096, .index_count = 4096),
    WORKLOAD("index_reduce/rows", index_reduce, RG_REDUCE_SUM, RG_FLOAT32, .row_count = 50257, .row_length = 768, .index_count = 32768),
    WORKLOAD("index_reduce/uniform", index_reduce, RG_REDUCE_SUM, RG_FLOAT32, .row_count = 65536, .index_count = 4 * MEBI),
    WORKLOAD("index_reduce/zipf", index_reduce, RG_REDUCE_SUM, RG_FLOAT32, .row_count = 65536, .index_count = 4 * MEBI, .zipf_indices = true),
    WORKLOAD("index/pairs", index, INDEX_PAIRS, RG_FLOAT32, .row_count = 4096, .row_length = 4096, .index_count = 4 * MEBI),
    WORKLOAD("index/split", index, INDEX_SPLIT, RG_FLOAT32, .row_count = 256, .row_length = 256, .depth = 256, .index_count = 16384),
    WORKLOAD("index/small", index, INDEX_SPLIT, RG_FLOAT32, .row_count = 256, .row_length = 256, .depth = 256, .index_count = 100),
    {0},
};
/* clang-format on */

const rg_catalog_topic rg_indexing_cases = {entries, workloads};
