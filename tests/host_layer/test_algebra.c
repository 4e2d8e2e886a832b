/* The layout algebra, by its defining laws on random layouts and by CuTe's worked examples. */
#include "layouts.h"

static rg_layout *generate_small_injective_layout(rg_order order, bool gaps)
{
    const int64_t extents[] = {random_between(1, 4), random_between(1, 4), random_between(1, 6),
                               random_between(1, 3)};
    return random_injective_layout(order, (int)random_between(1, 4), extents, gaps);
}

static rg_layout *get_mode(const rg_layout *a, int index)
{
    rg_layout *mode = allocate_scratch(sizeof *mode);
    *mode =
        (rg_layout){rg_tuple_mode(&a->shape, index), rg_tuple_mode(&a->stride, index), a->order};
    return mode;
}

static void test_size_cosize_and_offsets(void)
{
    const rg_layout *a = random_layout(random_order(), 4, -24);
    int64_t size, cosize, offset, low = 0, high = 0;
    ASSERT_OK(rg_layout_size, &size, a);
    ASSERT_OK(rg_layout_cosize, &cosize, a);
    assert_int_equal(size, compute_size(a));
    for (int64_t i = 0; i < size; i++) {
        ASSERT_OK(rg_layout_at, &offset, a, i);
        assert_int_equal(offset, compute_offset(a, i));
        low = offset < low ? offset : low;
        high = offset > high ? offset : high;
    }
    assert_int_equal(cosize, high - low + 1);
    assert_string_equal(format_layout(parse_layout(format_layout(a), a->order)), format_layout(a));
}

static void test_coalesce_keeps_the_function(void)
{
    const rg_layout *a = one_in(2) ? random_layout(random_order(), 4, -2)
                                   : generate_small_injective_layout(random_order(), true);
    rg_layout c;
    ASSERT_OK(rg_layout_coalesce, &c, a, NULL);
    assert_int_equal(compute_size(&c), compute_size(a));
    for (int64_t i = 0; i < compute_size(a); i++)
        assert_int_equal(compute_offset(&c, i), compute_offset(a, i));
    for (int i = 1; i < c.shape.leaves; i++) {
        const int fast = c.order == RG_LEX ? i : i - 1, slow = c.order == RG_LEX ? i - 1 : i;
        assert_true(c.shape.leaf[fast] > 1 && c.shape.leaf[slow] > 1);
        assert_true(c.shape.leaf[fast] * c.stride.leaf[fast] != c.stride.leaf[slow]);
    }
}

/* Whether some layout of `size` indices gives values[0], values[step], ..., trying every extent. */
static bool is_representable(const int64_t *values, int64_t size, int64_t step)
{
    for (int64_t extent = 2; extent <= size; extent++) {
        bool fits = size % extent == 0;
        for (int64_t i = 0; fits && i < size; i++)
            fits = values[i * step] == values[(i - i % extent) * step] + i % extent * values[step];
        if (fits && is_representable(values, size / extent, step * extent))
            return true;
    }
    return size == 1;
}

/* Whether a(b(i)) is a sum of one layout for each leaf of b. */
static bool is_composable(const rg_layout *a, const rg_layout *b)
{
    const int64_t size = compute_size(b);
    int64_t *values = allocate_scratch(size * 8), *sums = allocate_scratch(size * 8), step = 1;
    for (int64_t i = 0; i < size; i++)
        values[i] = compute_offset(a, compute_offset(b, i));
    for (int k = 0; k < b->shape.leaves; k++) {
        const int64_t extent = b->shape.leaf[b->order == RG_LEX ? b->shape.leaves - 1 - k : k];
        if (!is_representable(values, extent, step))
            return false;
        for (int64_t i = 0; i < size; i++)
            sums[i] += values[i / step % extent * step];
        step *= extent;
    }
    return memcmp(values, sums, (size_t)size * 8) == 0;
}

static void test_composition_is_exact_or_rejected(void)
{
    const rg_layout *a = random_layout(random_order(), 4, -2), *b = random_layout(a->order, 3, -2);
    rg_layout r;
    if (!is_composable(a, b)) {
        ASSERT_VALUE_ERROR("no layout", rg_layout_composition, &r, a, b, NULL);
        return;
    }
    ASSERT_OK(rg_layout_composition, &r, a, b, NULL);
    assert_int_equal(compute_size(&r), compute_size(b));
    for (int64_t i = 0; i < compute_size(b); i++)
        assert_int_equal(compute_offset(&r, i), compute_offset(a, compute_offset(b, i)));
    for (int m = 0; rg_layout_is_tuple(&b->shape) && m < rg_tuple_rank(&b->shape); m++)
        assert_int_equal(compute_size(get_mode(&r, m)), compute_size(get_mode(b, m)));
}

static void test_complement_fills_the_gaps(void)
{
    const rg_layout *a = generate_small_injective_layout(random_order(), true);
    const int64_t expected = random_between(1, 600);
    rg_layout c;
    ASSERT_OK(rg_layout_complement, &c, a, expected);
    const int64_t total = compute_size(a) * compute_size(&c);
    bool *seen = allocate_scratch(total);
    assert_true(total >= expected);
    for (int64_t j = 0; j < compute_size(&c); j++) {
        assert_true(j == 0 || compute_offset(&c, j) > compute_offset(&c, j - 1));
        for (int64_t i = 0; i < compute_size(a); i++) {
            const int64_t offset = compute_offset(a, i) + compute_offset(&c, j);
            assert_true(offset < total && !seen[offset]);
            seen[offset] = true;
        }
    }
}

static void test_inverse_laws(void)
{
    const bool nested = one_in(2), gaps = one_in(2);
    const rg_layout *a = nested ? generate_small_injective_layout(random_order(), gaps)
                                : random_layout(random_order(), 3, -2);
    rg_layout r, l;
    ASSERT_OK(rg_layout_right_inverse, &r, a);
    for (int64_t i = 0; i < compute_size(&r); i++) {
        assert_in_range(compute_offset(&r, i), 0, compute_size(a) - 1);
        assert_int_equal(compute_offset(a, compute_offset(&r, i)), i);
    }
    if (nested && !gaps)
        assert_int_equal(compute_size(&r), compute_size(a));
    if (rg_layout_left_inverse(&l, a, NULL) != RG_OK) {
        assert_false(nested);
        return;
    }
    for (int64_t i = 0; i < compute_size(a); i++) {
        assert_in_range(compute_offset(a, i), 0, compute_size(&l) - 1);
        assert_int_equal(compute_offset(&l, compute_offset(a, i)), i);
    }
}

static void test_divide_gives_tile_and_rest(void)
{
    const rg_layout *a = random_layout(random_order(), 3, 0),
                    *b = generate_small_injective_layout(a->order, true);
    rg_layout rest, tiles, r, zipped;
    ASSERT_OK(rg_layout_complement, &rest, b, compute_size(a));
    const rg_tuple extents = rg_tuple_of(2, (rg_tuple[]){b->shape, rest.shape});
    const rg_tuple stride = rg_tuple_of(2, (rg_tuple[]){b->stride, rest.stride});
    ASSERT_OK(rg_layout_make, &tiles, &extents, &stride, a->order);
    if (!is_composable(a, &tiles)) {
        ASSERT_VALUE_ERROR("no layout", rg_layout_logical_divide, &r, a, b, NULL);
        return;
    }
    ASSERT_OK(rg_layout_logical_divide, &r, a, b, NULL);
    ASSERT_OK(rg_layout_zipped_divide, &zipped, a, b, NULL);
    assert_string_equal(format_layout(&zipped), format_layout(&r));
    assert_int_equal(compute_size(get_mode(&r, 0)), compute_size(b));
    assert_int_equal(compute_size(&r), compute_size(&tiles));
    for (int64_t i = 0; i < compute_size(&tiles); i++)
        assert_int_equal(compute_offset(&r, i), compute_offset(a, compute_offset(&tiles, i)));
}

static void test_product_repeats_a(void)
{
    const rg_layout *a = generate_small_injective_layout(random_order(), one_in(2)),
                    *b = generate_small_injective_layout(a->order, true);
    rg_layout complement, r;
    int64_t cosize;
    ASSERT_OK(rg_layout_cosize, &cosize, b);
    ASSERT_OK(rg_layout_complement, &complement, a, compute_size(a) * cosize);
    if (!is_composable(&complement, b)) {
        ASSERT_VALUE_ERROR("no layout", rg_layout_logical_product, &r, a, b, NULL);
        return;
    }
    ASSERT_OK(rg_layout_logical_product, &r, a, b, NULL);
    assert_string_equal(format_layout(get_mode(&r, 0)), format_layout(a));
    const rg_layout *repeats = get_mode(&r, 1);
    assert_int_equal(compute_size(repeats), compute_size(b));
    for (int64_t i = 0; i < compute_size(b); i++)
        assert_int_equal(compute_offset(repeats, i),
                         compute_offset(&complement, compute_offset(b, i)));
}

typedef rg_status binary_operation(rg_layout *, const rg_layout *, const rg_layout *,
                                   const rg_tuple *, rg_error *);

static void test_worked_examples(void)
{
    static const struct {
        binary_operation *function;
        rg_order order;
        const char *a, *tiler, *result;
    } examples[] = {
        {rg_layout_composition, RG_COLEX, "(6,2):(8,2)", "(4,3):(3,1)", "((2,2),3):((24,2),8)"},
        {rg_layout_composition, RG_LEX, "(2,6):(2,8)", "(3,4):(1,3)", "(3,(2,2)):(8,(2,24))"},
        {rg_layout_composition, RG_COLEX, "(12,(4,8)):(59,(13,1))", "<3:4, 8:2>",
         "(3,(2,4)):(236,(26,1))"},
        {rg_layout_composition, RG_COLEX, "(12,(4,8)):(59,(13,1))", "(_,8)",
         "(12,(4,2)):(59,(13,1))"},
        {rg_layout_composition, RG_COLEX, "(6,4):(1,10)", "6:2", "(3,2):(2,10)"},
        {rg_layout_composition, RG_COLEX, "(1048576,1048576):(1,2097152)", "1073741824:4",
         "(262144,4096):(4,2097152)"},
        {rg_layout_logical_divide, RG_COLEX, "(4,2,3):(2,1,8)", "4:2",
         "((2,2),(2,3)):((4,1),(2,8))"},
        {rg_layout_logical_divide, RG_LEX, "(8,6)", "(2)", "((2,4),6):((6,12),1)"},
        {rg_layout_zipped_divide, RG_COLEX, "(9,(4,8)):(59,(13,1))", "<3:3,(2,4):(1,8)>",
         "((3,(2,4)),(3,(2,2))):((177,(13,2)),(59,(26,1)))"},
        {rg_layout_zipped_divide, RG_LEX, "(8,6,5)", "(_,3)", "((1,3),(8,2,5)):((0,5),(30,15,1))"},
        {rg_layout_logical_product, RG_COLEX, "(2,2):(4,1)", "6:1", "((2,2),(2,3)):((4,1),(2,8))"},
        {rg_layout_logical_product, RG_LEX, "(2,2):(1,4)", "6:1", "((2,2),(3,2)):((1,4),(8,2))"},
    };
    for (int i = 0; i < COUNT_OF(examples); i++) {
        rg_layout *a = parse_layout(examples[i].a, examples[i].order), b;
        rg_tuple profile;
        ASSERT_OK(rg_layout_tiler_from_text, &b, &profile, examples[i].tiler, a->order);
        ASSERT_OK(examples[i].function, a, a, &b, &profile);
        assert_string_equal(format_layout(a),
                            format_layout(parse_layout(examples[i].result, examples[i].order)));
    }
    rg_layout r;
    int64_t offset;
    ASSERT_OK(rg_layout_coalesce, &r, parse_layout("(2,(1,6)):(1,(6,2))", RG_COLEX),
              parse_tuple("(1,1)"));
    assert_string_equal(format_layout(&r), "(2,6):(1,2) colex");
    ASSERT_OK(rg_layout_complement, &r, parse_layout("(2,3,2):(1,0,6)", RG_COLEX), 24);
    assert_string_equal(format_layout(&r), "(3,2):(2,12) colex");
    ASSERT_OK(rg_layout_slice_and_offset, &r, &offset, parse_tuple("(2,(_,1))"),
              parse_layout("(9,(4,8)):(59,(13,1))", RG_LEX));
    assert_string_equal(format_layout(&r), "(4):(13)");
    assert_int_equal(offset, 119);
}

static void test_text_keeps_the_order(void)
{
    const rg_layout *a = random_layout(random_order(), 4, -24),
                    *parsed = parse_layout(format_layout(a), RG_LEX);
    assert_int_equal(parsed->order, a->order);
    assert_true(rg_tuple_equal(&parsed->shape, &a->shape));
    assert_true(rg_tuple_equal(&parsed->stride, &a->stride));
}

static void test_colex_suffix(void)
{
    assert_string_equal(format_layout(parse_layout("(4,8) COLEX\n", RG_LEX)), "(4,8):(1,4) colex");
    /* Version 0.1.0 wrote no suffix, so the argument decides. */
    assert_string_equal(format_layout(parse_layout("(4,8):(1,4)", RG_COLEX)), "(4,8):(1,4) colex");
    assert_string_equal(format_layout(parse_layout("(4,8):(1,4)", RG_LEX)), "(4,8):(1,4)");
    rg_layout b;
    rg_tuple profile;
    ASSERT_OK(rg_layout_tiler_from_text, &b, &profile, "<3:3 colex,4:1>", RG_COLEX);
    assert_string_equal(format_layout(&b), "(3,4):(3,1) colex");
    ASSERT_VALUE_ERROR("colex lex", rg_layout_tiler_from_text, &b, &profile, "3:3 colex", RG_LEX);
    ASSERT_VALUE_ERROR("end 5", rg_layout_from_text, &b, "4:1 colexx", RG_LEX);
}

static void test_invalid_operands_are_rejected(void)
{
    const rg_layout *lex = parse_layout("(4,6)", RG_LEX),
                    *colex = parse_layout("(5,4):(1,10)", RG_COLEX);
    rg_layout r;
    ASSERT_VALUE_ERROR("no layout 5:1", rg_layout_composition, &r, colex,
                       parse_layout("6:2", RG_COLEX), NULL);
    ASSERT_VALUE_ERROR("no layout", rg_layout_composition, &r, colex,
                       parse_layout("(4,4):(1,1)", RG_COLEX), NULL);
    ASSERT_VALUE_ERROR("lex colex", rg_layout_logical_product, &r, lex, colex, NULL);
    ASSERT_VALUE_ERROR("3 2", rg_layout_logical_divide, &r, lex, parse_layout("(2,2,2)", RG_LEX),
                       parse_tuple("(1,1,1)"));
    ASSERT_VALUE_ERROR("extent 0", rg_layout_composition, &r, parse_layout("(2,0)", RG_LEX), lex,
                       NULL);
    ASSERT_VALUE_ERROR("complement 6 4", rg_layout_complement, &r,
                       parse_layout("(4,2):(1,6)", RG_LEX), 24);
    ASSERT_VALUE_ERROR("complement -1", rg_layout_complement, &r, parse_layout("4:-1", RG_LEX), 24);
    ASSERT_VALUE_ERROR("size 0", rg_layout_complement, &r, lex, 0);
    ASSERT_VALUE_ERROR("left inverse", rg_layout_left_inverse, &r,
                       parse_layout("(2,2):(1,1)", RG_LEX));
    ASSERT_VALUE_ERROR("-2", rg_layout_from_text, &r, "(3,-2)", RG_LEX);
    ASSERT_VALUE_ERROR("shape stride", rg_layout_from_text, &r, "(3,2):(1,(2,3))", RG_LEX);
    ASSERT_VALUE_ERROR("None", rg_layout_from_text, &r, "(3,_)", RG_LEX);
    ASSERT_VALUE_ERROR("depth 8", rg_layout_logical_product, &r,
                       parse_layout("((((((((2))))))))", RG_LEX), lex, NULL);
}

TEST_MAIN(TEST(test_size_cosize_and_offsets, 500, NO_CONTEXT),
          TEST(test_coalesce_keeps_the_function, 2000, NO_CONTEXT),
          TEST(test_composition_is_exact_or_rejected, 20000, NO_CONTEXT),
          TEST(test_complement_fills_the_gaps, 2000, NO_CONTEXT),
          TEST(test_inverse_laws, 4000, NO_CONTEXT),
          TEST(test_divide_gives_tile_and_rest, 4000, NO_CONTEXT),
          TEST(test_product_repeats_a, 4000, NO_CONTEXT), TEST(test_worked_examples, 1, NO_CONTEXT),
          TEST(test_text_keeps_the_order, 200, NO_CONTEXT), TEST(test_colex_suffix, 1, NO_CONTEXT),
          TEST(test_invalid_operands_are_rejected, 1, NO_CONTEXT))
