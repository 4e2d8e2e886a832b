/* Overlap detection between views, compared with enumeration of their bytes. */
#include "support/harness.h"

enum { STORAGE_BYTES = 1 << 16, MAX_TEST_RANK = 4 };

/* Increments write_counts at each byte of `view`. */
static void count_bytes(uint16_t *write_counts, const rg_tensor *view)
{
    const int element_size = rg_dtype_size(view->dtype);
    for (int64_t index = 0; index < rg_tensor_elements(view); index++) {
        int64_t offset = view->offset, remainder = index;
        for (int d = 0; d < view->rank; remainder /= view->shape[d++])
            offset += remainder % view->shape[d] * view->strides[d] * element_size;
        for (int i = 0; i < element_size; i++)
            write_counts[offset + i]++;
    }
}

/* A view near the middle of `storage`, with strides that often share a factor. */
static rg_tensor generate_view(void *storage, int rank, const int64_t *sizes, int64_t factor)
{
    const rg_dtype dtypes[] = {RG_UINT8, RG_UINT16, RG_UINT32};
    rg_tensor view = rg_tensor_host(storage, dtypes[random_between(0, 2)], rank, sizes);
    view.offset = STORAGE_BYTES / 2 + random_between(-20, 20) * rg_dtype_size(view.dtype);
    for (int d = 0; d < rank; d++)
        view.strides[d] = random_between(-40, 40) * ONE_OF(1, factor, factor);
    return view;
}

static void test_overlap_matches_enumeration(void)
{
    static uint32_t storage[STORAGE_BYTES / 4];
    static uint16_t out_counts[STORAGE_BYTES], x_counts[STORAGE_BYTES];
    const int rank = (int)random_between(1, MAX_TEST_RANK);
    const int64_t factor = random_between(1, 8);
    int64_t sizes[MAX_TEST_RANK];
    for (int d = 0; d < rank; d++)
        sizes[d] = random_between(1, 6);
    const rg_tensor out = generate_view(storage, rank, sizes, factor);
    const rg_tensor x = generate_view(storage, rank, sizes, factor);
    memset(out_counts, 0, sizeof out_counts);
    memset(x_counts, 0, sizeof x_counts);
    count_bytes(out_counts, &out);
    count_bytes(x_counts, &x);
    int conflict_count = 0;
    for (int i = 0; i < STORAGE_BYTES; i++)
        conflict_count += out_counts[i] + (x_counts[i] > 0) > 1;
    assert_int_equal(rg_cast(ctx, &out, &x, &last_error), conflict_count ? RG_ERROR_VALUE : RG_OK);
}

/* Every out_step-th row of column 1 from every x_step-th row of column 0. */
static void test_large_disjoint_columns_are_accepted(void)
{
    const int64_t count = 5000000, steps[][2] = {{1, 2}, {2, 3}};
    uint8_t *matrix = allocate_scratch(3 * count * 2);
    for (int i = 0; i < COUNT_OF(steps); i++) {
        rg_tensor out = rg_vector(matrix + 1, RG_UINT8, count);
        rg_tensor x = rg_vector(matrix, RG_UINT8, count);
        out.strides[0] = 2 * steps[i][0];
        x.strides[0] = 2 * steps[i][1];
        matrix[(count - 1) * x.strides[0]] = 7;
        RUN(rg_copy, &out, &x);
        assert_int_equal(matrix[1 + (count - 1) * out.strides[0]], 7);
        out.offset = 1;
        FAILS(RG_ERROR_VALUE, "overlap", rg_copy(ctx, &out, &x, &last_error));
    }
}

/* a[::2, :h:2, :2] from a[::3, h::3, 1:], which interleave in every dimension. */
static void test_large_disjoint_blocks_are_accepted(void)
{
    const int64_t count = 1200, sizes[] = {count, count, 2}, row = 3, plane = 5 * count * row;
    uint8_t *storage = allocate_scratch(3 * count * plane);
    rg_tensor out = rg_tensor_host(storage, RG_UINT8, 3, sizes), x = out;
    out.strides[0] = 2 * plane;
    out.strides[1] = 2 * row;
    x.strides[0] = 3 * plane;
    x.strides[1] = 3 * row;
    x.offset = 2 * count * row + 1;
    storage[x.offset] = 7;
    RUN(rg_copy, &out, &x);
    assert_int_equal(storage[0], 7);
    x.offset -= 2 * row;
    FAILS(RG_ERROR_VALUE, "overlap", rg_copy(ctx, &out, &x, &last_error));
}

enum { HOST_ONCE = HOST_ONLY | ONCE };

TEST_MAIN(TEST(test_overlap_matches_enumeration, 5000, HOST_ONCE | NO_KERNELS),
          TEST(test_large_disjoint_columns_are_accepted, 1, HOST_ONCE | LARGE),
          TEST(test_large_disjoint_blocks_are_accepted, 1, HOST_ONCE | LARGE))
