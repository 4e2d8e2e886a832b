/* idx2crd, crd2idx and layout_copy on tensors, on every back end. */
#include "layouts.h"

static int64_t random_magnitude(int bits)
{
    const int64_t power = INT64_C(1) << random_between(0, bits - 1);
    return one_in(2) ? random_between(1, power) : power + random_between(power > 1 ? -1 : 0, 1);
}

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static void idx2crd(void)
{
    const int leaves = (int)ONE_OF(1, 2, 3, 4, 4, 5, 16, 17, 64), bits = (int)ONE_OF(4, 12, 33, 63);
    const bool has_negative_strides = one_in(4);
    int64_t extents[RG_TUPLE_MAX_LEAVES];
    for (int j = 0; j < leaves; j++)
        extents[j] = random_magnitude(bits);
    const rg_tuple extent = random_nesting(leaves, extents);
    rg_tuple stride = extent;
    for (int j = 0; j < leaves; j++)
        stride.leaf[j] =
            one_in(10) ? 0 : random_magnitude(bits) * (has_negative_strides && one_in(2) ? -1 : 1);
    const int64_t high = ONE_OF(1000, INT32_MAX, INT64_C(1) << 31, INT64_MAX / 2);
    array *indices = random_ints(random_shape((int)random_between(0, 2), 20000 / leaves),
                                 one_in(3) ? -high : 0, high);
    if (indices->n > 0 && one_in(3))
        indices->ints[random_between(0, indices->n - 1)] =
            ONE_OF(INT32_MAX, -1, INT64_MAX, -INT64_MAX);
    array *out = random_array(bits < 31 ? random_index_type() : RG_INT64,
                              concat_shapes(indices->shape, SHAPE(leaves)));
    RUN(rg_idx2crd, make_output(out), make_integer_input(indices), &extent, &stride,
        random_order());
    for (int64_t i = 0; i < out->n; i++) {
        const int64_t d = stride.leaf[i % leaves], s = extent.leaf[i % leaves];
        const int64_t remainder = d ? floor_divide(indices->ints[i / leaves], d) % s : 0;
        set_bits(out, i, (uint64_t)(remainder < 0 ? remainder + s : remainder));
    }
    verify_tensors();
}

static void crd2idx(void)
{
    const int leaves = (int)ONE_OF(0, 1, 2, 3, 4, 5, 64);
    const int64_t zero[RG_TUPLE_MAX_LEAVES] = {0};
    const rg_tuple extent = rg_tuple_ints(leaves, zero);
    const shape rows = random_shape((int)random_between(0, 2), 20000 / (leaves + 1));
    array *out = random_array(random_index_type(), rows);
    const int64_t limit = out->type == RG_INT32 ? 5000 : 300000000;
    rg_tuple stride = extent;
    for (int j = 0; j < leaves; j++)
        stride.leaf[j] = random_between(-limit, limit);
    const array *coords = random_ints(concat_shapes(rows, SHAPE(leaves)), -limit, limit);
    RUN(rg_crd2idx, make_output(out), make_integer_input(coords), &extent, &stride, random_order());
    for (int64_t i = 0; i < out->n; i++) {
        int64_t sum = 0;
        for (int j = 0; j < leaves; j++)
            sum += coords->ints[i * leaves + j] * stride.leaf[j];
        set_bits(out, i, (uint64_t)sum);
    }
    verify_tensors();
}

static void compact_strides_follow_the_order(void)
{
    const rg_tuple *extent = parse_tuple("(2,(3,4))");
    array *coords = random_array(RG_INT64, SHAPE(2, 3)),
          *indices = random_array(RG_INT32, SHAPE(2));
    const bool lex = one_in(2);
    const rg_tensor *intermediate = make_output(coords);
    RUN(rg_idx2crd, intermediate, make_input(INTS(17, -1)), extent, NULL, lex ? RG_LEX : RG_COLEX);
    RUN(rg_crd2idx, make_output(indices), intermediate, extent, NULL, lex ? RG_LEX : RG_COLEX);
    copy_row(coords, 0, lex ? INTS(1, 1, 1, 1, 2, 3) : INTS(1, 2, 2, 1, 2, 3), 0, 6);
    copy_row(indices, 0, VECTOR(RG_INT32, 17, 23), 0, 2);
    verify_tensors();
}

static void at_the_ends_of_int64(void)
{
    array *coord = random_array(RG_INT64, SHAPE(1, 2)), *offset = random_array(RG_INT64, SCALAR);
    RUN(rg_idx2crd, make_output(coord), make_input(INTS(-0x1p63)), parse_tuple("(7,7)"),
        parse_tuple("(-1,-9223372036854775808)"), RG_LEX);
    RUN(rg_crd2idx, make_output(offset), make_input(INTS(-0x1p61, 0x1p62)), parse_tuple("(1,1)"),
        parse_tuple("(2,-1)"), RG_LEX);
    coord->ints[0] = coord->ints[1] = 1;
    offset->ints[0] = INT64_MIN;
    verify_tensors();
}

static void coordinate_errors(void)
{
    const rg_tuple *pair = parse_tuple("(4294967296,4)");
    const array *int64_out = random_array(RG_INT64, SCALAR),
                *int32_out = random_array(RG_INT32, SCALAR);
    REJECTED(RG_ERROR_VALUE, "int64", rg_crd2idx, make_output(int64_out),
             make_input(INTS(0x1p61, 0)), pair, NULL, RG_LEX);
    REJECTED(RG_ERROR_VALUE, "int64", rg_crd2idx, make_output(int64_out),
             make_input(INTS(0x1p60, 0x1p62)), pair, NULL, RG_LEX);
    REJECTED(RG_ERROR_VALUE, "-4294967296 int32", rg_crd2idx, make_output(int32_out),
             make_input(INTS(-0x1p30, 0)), pair, NULL, RG_LEX);
    REJECTED(RG_ERROR_VALUE, "coords (3,) 2", rg_crd2idx, make_output(int64_out),
             make_input(INTS(1, 2, 3)), pair, NULL, RG_LEX);
    const array *coords = random_array(RG_INT32, SHAPE(1, 2));
    REJECTED(RG_ERROR_VALUE, "2147483648 int32", rg_idx2crd, make_output(coords),
             make_input(INTS(0x1p33)), pair, NULL, RG_LEX);
    REJECTED(RG_ERROR_VALUE, "extent 0", rg_idx2crd, make_output(coords), make_input(INTS(1)),
             parse_tuple("(0,4)"), NULL, RG_LEX);
    REJECTED(RG_ERROR_VALUE, "out (2, 2)", rg_idx2crd, make_output(coords), make_input(INTS(1, 2)),
             pair, NULL, RG_LEX);
    REJECTED(RG_ERROR_TYPE, "indices", rg_idx2crd, make_output(coords), make_input(FLOATS(1)), pair,
             NULL, RG_LEX);
}

/* Rotates the factors and multiplies some neighbours. Returns the number of extents. */
static int regroup_factors(int64_t *extents, const int64_t *factors, int count)
{
    int leaves = 0;
    const int first = one_in(2) ? 0 : (int)random_between(0, count - 1);
    for (int i = 0; i < count; i++) {
        if (leaves == 0 || !one_in(3))
            extents[leaves++] = 1;
        extents[leaves - 1] *= factors[(first + i) % count];
    }
    return leaves;
}

static array *make_storage(rg_dtype type, const rg_layout *layout)
{
    const int64_t size = compute_size(layout);
    return random_array(type,
                        SHAPE((size ? compute_offset(layout, size - 1) + 1 : 0) + ONE_OF(0, 0, 5)));
}

static void layout_copy(void)
{
    const int64_t factors[] = {random_between(1, 5), 1 + random_size(40), random_between(1, 3),
                               random_size(20)};
    int64_t extents[COUNT_OF(factors)];
    int leaves = regroup_factors(extents, factors, COUNT_OF(factors));
    const rg_layout *dst_layout =
        random_injective_layout(random_order(), leaves, extents, one_in(2));
    leaves = regroup_factors(extents, factors, COUNT_OF(factors));
    rg_layout *src_layout = random_injective_layout(dst_layout->order, leaves, extents, one_in(2));
    if (one_in(4))
        src_layout->stride.leaf[random_between(0, leaves - 1)] = random_between(0, 2);
    array *src = make_storage(random_type(), src_layout),
          *dst = make_storage(src->type, dst_layout);
    RUN(rg_layout_copy, make_in_place(dst), dst_layout, make_input(src), src_layout);
    for (int64_t i = 0; i < compute_size(dst_layout); i++)
        copy_row(dst, compute_offset(dst_layout, i), src, compute_offset(src_layout, i), 1);
    verify_tensors();
}

static void layout_copy_errors(void)
{
    array *src = random_array(RG_INT32, SHAPE(12)), *dst = random_array(RG_INT32, SHAPE(20));
    const rg_layout *contiguous = parse_layout("12", RG_LEX);
    static const struct {
        rg_status status;
        const char *words, *layout;
    } cases[] = {
        {RG_ERROR_VALUE, "dst_layout twice", "(4,3):(2,3)"},
        {RG_ERROR_VALUE, "dst_layout twice", "(4,3):(1,0)"},
        {RG_ERROR_INDEX, "dst_layout 22 20", "12:2"},
        {RG_ERROR_INDEX, "dst_layout -11", "12:-1"},
        {RG_ERROR_VALUE, "size 11 12", "11"},
        {RG_ERROR_VALUE, "overflows", "12:4611686018427387904"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        REJECTED(cases[i].status, cases[i].words, rg_layout_copy, make_in_place(dst),
                 parse_layout(cases[i].layout, RG_LEX), make_input(src), contiguous);
    REJECTED(RG_ERROR_VALUE, "colex", rg_layout_copy, make_in_place(dst),
             parse_layout("12", RG_COLEX), make_input(src), contiguous);
    REJECTED(RG_ERROR_INDEX, "src_layout 13 12", rg_layout_copy, make_in_place(dst), contiguous,
             make_input(src), parse_layout("(2,6):(8,1)", RG_LEX));
    REJECTED(RG_ERROR_TYPE, "dst", rg_layout_copy,
             make_in_place(random_array(RG_FLOAT32, SHAPE(12))), contiguous, make_input(src),
             contiguous);

    /* Its modes interleave, yet no two offsets are equal. */
    const rg_layout *interleaved = parse_layout("(3,4):(4,3)", RG_LEX);
    RUN(rg_layout_copy, make_in_place(dst), interleaved, make_input(src), contiguous);
    for (int64_t i = 0; i < 12; i++)
        copy_row(dst, compute_offset(interleaved, i), src, i, 1);
    verify_tensors();
}

TEST_MAIN(TEST(idx2crd, 150, 0), TEST(crd2idx, 80, 0),
          TEST(compact_strides_follow_the_order, 16, 0), TEST(at_the_ends_of_int64, 1, 0),
          TEST(coordinate_errors, 1, 0), TEST(layout_copy, 100, 0), TEST(layout_copy_errors, 1, 0))
