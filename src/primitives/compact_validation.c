#include "primitives/compact_validation.h"

#include "primitives/compact.h"

enum { MASK_HEIGHT = 3 };

/* A mask of MASK_HEIGHT rows, and the unpacked tensors under it. */
typedef struct test_case {
    rg_call *call;
    rg_validation *validation;
    rg_mask mask;
    rg_dtype dtype;
    int64_t column_count;
    int64_t column_step; /* 2 for rows that are not contiguous */
    bool is_pitched;     /* the dimensions under the mask do not merge */
} test_case;

static rg_dtype get_unsigned_type(int size)
{
    return size == 1 ? RG_UINT8 : size == 2 ? RG_UINT16 : size == 4 ? RG_UINT32 : RG_UINT64;
}

static const rg_tensor *create_vector(const test_case *c, rg_dtype dtype, int64_t length)
{
    return rg_create_test_tensor(c->validation, RG_DATA_ZEROS, dtype, 1, &length);
}

/* The mask's rows are random, full and nearly empty. */
static test_case create_test_case(rg_call *call, rg_validation *validation, int64_t width,
                                  rg_dtype mask_dtype, bool has_index)
{
    const rg_tensor *mask = rg_create_test_tensor(validation, RG_DATA_MASK, mask_dtype, 2,
                                                  (int64_t[]){MASK_HEIGHT, width});
    for (int64_t i = width; i < MASK_HEIGHT * width; i++)
        rg_store(mask->data, i, rg_element_size(mask_dtype), i < 2 * width || i % 37 == 0);
    const rg_mask prepared = rg_prepare_mask(call, mask);
    return (test_case){
        call, validation, has_index ? rg_require_mask_index(call, prepared) : prepared, RG_UINT8, 1,
        1,    false};
}

/* Rows of one element, in more than one GPU tile. */
static test_case create_element_case(rg_call *call, rg_validation *validation, rg_dtype dtype)
{
    const int64_t tile_length = validation->group_size * rg_min(64 / rg_element_size(dtype), 32);
    test_case c =
        create_test_case(call, validation, tile_length / MASK_HEIGHT + 172, RG_UINT8, true);
    c.dtype = dtype;
    return c;
}

static rg_tensor create_unpacked(const test_case *c)
{
    const int64_t width = c->mask.length / MASK_HEIGHT;
    rg_tensor view = *rg_create_test_tensor(
        c->validation, RG_DATA_BITS, c->dtype, 3,
        (int64_t[]){MASK_HEIGHT, width + c->is_pitched, c->column_count * c->column_step});
    view.shape[1] = width;
    view.shape[2] = c->column_count;
    view.strides[2] = c->column_step;
    return view;
}

static const rg_tensor *create_packed(const test_case *c, int64_t row_count)
{
    return rg_create_test_tensor(c->validation, RG_DATA_BITS, c->dtype, 2,
                                 (int64_t[]){row_count, c->column_count});
}

static rg_selection_counts create_counts(const test_case *c, rg_dtype dtype)
{
    return (rg_selection_counts){create_vector(c, dtype, 1),
                                 create_vector(c, dtype, MASK_HEIGHT + 1), "offsets",
                                 .width = c->mask.length / MASK_HEIGHT};
}

static void run_get(const test_case *c)
{
    const rg_selection_counts counts = create_counts(c, c->mask.invert ? RG_INT32 : RG_INT64);
    const rg_tensor unpacked = create_unpacked(c);
    rg_compact_rows(c->call, c->mask,
                    rg_bind_packed_output(c->call, create_packed(c, c->mask.length), "out"),
                    &unpacked, &counts);
}

static void run_update(const test_case *c, bool broadcasts, bool adds)
{
    const rg_tensor unpacked = create_unpacked(c);
    rg_update_selected(c->call, c->mask, &unpacked,
                       create_packed(c, broadcasts ? 1 : c->mask.length), "x", true, adds);
}

static void run_expand(const test_case *c)
{
    const rg_packed_rows values = {rg_bind_input(c->call, create_packed(c, c->mask.length)),
                                   c->mask.length, "values", RG_ROWS_SPARE};
    const rg_tensor unpacked = create_unpacked(c);
    rg_expand_rows(c->call, c->mask, &unpacked, values, rg_repeat_element(0x5a, 1));
}

/* Positions as offsets that end with the mask's length, and with the last of some boundaries. */
static void run_offsets(const test_case *c, rg_dtype dtype)
{
    rg_selection_counts counts = create_counts(c, dtype);
    for (int i = 0; i < 2; i++) {
        rg_compact_offsets(c->call, c->mask, create_vector(c, dtype, c->mask.length + 1), "out",
                           &counts, MASK_HEIGHT + 1);
        counts = create_counts(c, dtype);
        counts.boundaries =
            rg_create_test_buffer(c->validation, RG_DATA_OFFSETS, dtype, MASK_HEIGHT + 1);
    }
}

/* Elements of `size` bytes, or rows for a size of 0. Variant 1 is inverted and streamed. */
static test_case create_variant(rg_call *call, rg_validation *validation, int size, int variant)
{
    test_case c = size ? create_element_case(call, validation, get_unsigned_type(size))
                       : create_test_case(call, validation, 23, RG_UINT8, true);
    c.column_count = size ? 1 : variant == 1 ? 70 : 5;
    c.mask.invert = call->uses_streaming_stores = variant == 1;
    return c;
}

void rg_validate_get_selected(rg_call *call, rg_validation *validation)
{
    for (int variant = 0; variant < 2; variant++) {
        const test_case c = create_variant(call, validation, validation->options[0], variant);
        run_get(&c);
    }
}

/* A get reads strided rows in place only if its capacity is small, so one row is selected. */
static void run_sparse_get(test_case c)
{
    const rg_tensor *mask = rg_create_test_tensor(c.validation, RG_DATA_ZEROS, RG_UINT8, 2,
                                                  (int64_t[]){MASK_HEIGHT, 40});
    ((uint8_t *)mask->data)[57] = 1;
    c.mask = rg_prepare_mask(c.call, mask);
    c.is_pitched = true;
    c.column_step = 2;
    const rg_tensor unpacked = create_unpacked(&c);
    rg_compact_rows(c.call, c.mask, rg_bind_packed_output(c.call, create_packed(&c, 2), "out"),
                    &unpacked, NULL);
}

void rg_validate_strided_get(rg_call *call, rg_validation *validation)
{
    rg_validate_get_selected(call, validation);
    run_sparse_get(create_variant(call, validation, validation->options[0], 0));
}

/* From packed rows, and from one row. */
static void run_updates(const test_case *c, bool adds)
{
    run_update(c, false, adds);
    run_update(c, true, adds);
}

static void run_strided_update(test_case c, bool adds)
{
    c.is_pitched = true;
    c.column_step = 2;
    run_update(&c, false, adds);
}

void rg_validate_put_selected(rg_call *call, rg_validation *validation)
{
    test_case c = create_variant(call, validation, validation->options[0], 0);
    run_updates(&c, false);
    c = create_variant(call, validation, validation->options[0], 1);
    run_expand(&c);
}

void rg_validate_strided_put(rg_call *call, rg_validation *validation)
{
    rg_validate_put_selected(call, validation);
    run_strided_update(create_variant(call, validation, validation->options[0], 1), false);
}

void rg_validate_list_selected(rg_call *call, rg_validation *validation)
{
    const test_case c = create_variant(call, validation, validation->options[0], 1);
    run_offsets(&c, validation->options[0] == 4 ? RG_INT32 : RG_INT64);
}

void rg_validate_selection_offsets(rg_call *call, rg_validation *validation)
{
    rg_validate_get_selected(call, validation);
    if (validation->options[0] >= 4)
        rg_validate_list_selected(call, validation);
}

static bool is_added_type(const rg_validation *validation, rg_dtype dtype)
{
    return !rg_is_signed(dtype) && (dtype != RG_FLOAT64 || validation->has_fp64);
}

void rg_validate_add_of_size(rg_call *call, rg_validation *validation)
{
    test_case c =
        create_test_case(call, validation, 3 * validation->group_size + 9, RG_UINT8, true);
    for (c.dtype = RG_BOOL; c.dtype <= RG_FLOAT64; c.dtype++) {
        if (is_added_type(validation, c.dtype) &&
            rg_element_size(c.dtype) == validation->options[0])
            run_updates(&c, true);
    }
}

void rg_validate_add_in_dtype(rg_call *call, rg_validation *validation)
{
    test_case c = create_test_case(call, validation, 150, RG_UINT8, true);
    c.dtype = (rg_dtype)validation->options[0];
    for (c.column_count = 1; c.column_count <= 3; c.column_count += 2) {
        run_updates(&c, true);
        run_strided_update(c, true);
    }
}

/* Rows of each word size: some share a tile, and the widest cross from one tile to the next. */
static void run_row_copies(rg_call *call, rg_validation *validation, bool has_index)
{
    const rg_dtype mask_dtypes[] = {RG_INT16, RG_INT32, RG_INT64, RG_UINT8, RG_UINT8};
    for (int i = 0; i < 5; i++) {
        test_case c = create_test_case(call, validation, 17, mask_dtypes[i], has_index);
        c.dtype = get_unsigned_type(1 << i);
        c.column_count = i < 4 ? 3 : 2 * (validation->group_size / 8 + 1);
        c.mask.invert = has_index && i == 1;
        c.is_pitched = i == 2;
        if (i % 2 == 0)
            run_get(&c);
        if (i != 2)
            run_update(&c, i == 1, false);
        if (i >= 3)
            run_expand(&c);
        if (!has_index && i < 2)
            run_offsets(&c, i ? RG_INT32 : RG_INT64);
    }
}

void rg_validate_copy_rows(rg_call *call, rg_validation *validation)
{
    run_row_copies(call, validation, true);
}

void rg_validate_short_mask(rg_call *call, rg_validation *validation)
{
    run_row_copies(call, validation, false);
}

/* Every type in words of 16 bytes and of one element. */
static void run_row_adds(test_case c)
{
    for (c.dtype = RG_BOOL; c.dtype <= RG_FLOAT64; c.dtype++) {
        for (int i = 0; i < 2 && is_added_type(c.validation, c.dtype); i++) {
            c.column_count = i ? 3 : 32 / rg_element_size(c.dtype);
            run_update(&c, i, true);
        }
    }
}

void rg_validate_add_rows(rg_call *call, rg_validation *validation)
{
    run_row_adds(create_test_case(call, validation, 11, RG_UINT8, true));
}

void rg_validate_strided_rows(rg_call *call, rg_validation *validation)
{
    test_case c = create_test_case(call, validation, 11, RG_UINT8, true);
    c.column_step = 2;
    c.is_pitched = true;
    run_row_adds(c);
    c.column_count = validation->group_size / 4 + 3;
    c.dtype = RG_UINT16;
    run_update(&c, false, false);
    run_sparse_get(c);
}
