/* IntTuples: their functions, their text and their limits. */
#include "layouts.h"

/* Computed by int_tuple.py; NULL where it raises. */
static const struct fixture {
    const char *function, *arguments[3], *result;
} fixtures[] = {
    {"as_tuple", {"4"}, "(4)"},
    {"as_tuple", {"(4,5)"}, "(4,5)"},
    {"flatten", {"(2,((),(3,_)),4)"}, "(2,3,_,4)"},
    {"flatten", {"7"}, "(7)"},
    {"product", {"(2,(3,4))"}, "24"},
    {"product", {"()"}, "1"},
    {"product", {"(4611686018427387904,4,0)"}, "0"},
    {"tuple_max", {"(2,(9,-4))"}, "9"},
    {"tuple_max", {"(2,())"}, NULL},
    {"inner_product", {"(2,(3,4))", "(5,(-6,7))"}, "20"},
    {"inner_product", {"(2,(3,4))", "(5,6)"}, NULL},
    {"elem_scale", {"(2,3)", "((4,5),6)"}, "(40,18)"},
    {"elem_scale", {"(2,3)", "4"}, NULL},
    {"shape_div", {"(3,6,2,8)", "72"}, "(1,1,1,4)"},
    {"shape_div", {"((3,4),6)", "36"}, "((1,1),2)"},
    {"shape_div", {"(12,8)", "(4,(2,2))"}, "(3,2)"},
    {"shape_div", {"12", "(2,3)"}, "2"},
    {"shape_div", {"-12", "4"}, "-3"},
    {"shape_div", {"12", "-4"}, "-2"},
    {"shape_div", {"9223372036854775807", "7"}, "1317624576693539401"},
    {"shape_div", {"6", "4"}, NULL},
    {"shape_div", {"6", "0"}, NULL},
    {"suffix_product", {"(2,(3,4),5)"}, "(60,(20,5),1)"},
    {"suffix_product", {"(2,(3,4))", "(10,2)"}, "(10,(8,2))"},
    {"suffix_product", {"(4611686018427387904,4)"}, "(4,1)"},
    {"suffix_product", {"3", "(1,2)"}, NULL},
    {"idx2crd", {"17", "(2,(3,4))"}, "(1,(1,1))"},
    {"idx2crd", {"41", "(2,(3,4))"}, "(1,(1,1))"},
    {"idx2crd", {"-5", "(2,(3,4))"}, "(1,(1,3))"},
    {"idx2crd", {"13", "(4,(2,2))", "(2,(1,8))"}, "(2,(1,1))"},
    {"idx2crd", {"7", "(3,-4)", "(-2,1)"}, "(2,-1)"},
    {"idx2crd", {"(12,7)", "(2,(3,4))"}, "(1,(1,3))"},
    {"idx2crd", {"(1,2)", "6"}, NULL},
    {"idx2crd", {"3", "(2,0)"}, NULL},
    {"crd2idx", {"(1,(2,3))", "(2,(3,4))"}, "23"},
    {"crd2idx", {"(_,7)", "(2,(3,4))", "(100,(1,10))"}, "31"},
    {"crd2idx", {"100", "(2,(3,4))", "(1000,(1,10))"}, "8001"},
    {"crd2idx", {"-1", "(2,3)", "(10,1)"}, "-8"},
    {"crd2idx", {"(9,9)", "(2,3)"}, "36"},
    {"crd2idx", {"(1,2,3)", "(2,3)"}, NULL},
    {"crd2crd", {"(1,7)", "(2,(3,4))"}, "(1,(1,3))"},
    {"crd2crd", {"(1,2)", "6", "(2,3)"}, "5"},
    {"crd2crd", {"(1,2)", "6"}, NULL},
    {"crd2crd", {"6", "6"}, NULL},
    {"slice_", {"(_,(1,_))", "((2,3),(4,5))"}, "((2,3),5)"},
    {"slice_", {"_", "(2,3)"}, "((2,3))"},
    {"slice_", {"1", "(2,3)"}, "()"},
    {"slice_", {"(_,1)", "5"}, NULL},
};

static rg_status evaluate_fixture(rg_tuple *out, const struct fixture *f)
{
    const rg_tuple *a = parse_tuple(f->arguments[0]), *b = parse_tuple(f->arguments[1]);
    const rg_tuple *c = parse_tuple(f->arguments[2]);
    *out = rg_tuple_int(0);
#define WHEN(name, ...)                                                                            \
    if (strncmp(f->function, #name, strlen(#name)) == 0)                                           \
    return rg_layout_##name(__VA_ARGS__, &last_error)
    WHEN(as_tuple, out, a);
    WHEN(flatten, out, a);
    WHEN(product, out->leaf, a);
    WHEN(tuple_max, out->leaf, a);
    WHEN(inner_product, out->leaf, a, b);
    WHEN(elem_scale, out, a, b);
    WHEN(shape_div, out, a, b);
    WHEN(suffix_product, out, a, b);
    WHEN(idx2crd, out, a, b, c, RG_LEX);
    WHEN(crd2idx, out->leaf, a, b, c, RG_LEX);
    WHEN(crd2crd, out, a, b, c, RG_LEX);
    WHEN(slice, out, a, b);
    return RG_ERROR_UNSUPPORTED;
}

static void test_results_match_pycute(void)
{
    for (const struct fixture *f = fixtures; f < fixtures + COUNT_OF(fixtures); f++) {
        rg_tuple out;
        const rg_status status = evaluate_fixture(&out, f);
        if (status != (f->result ? RG_OK : RG_ERROR_VALUE) ||
            (f->result && !rg_tuple_equal(&out, parse_tuple(f->result))))
            fail_msg("%s of %s: status %d, %s", f->function, f->arguments[0], status,
                     format_tuple(&out));
    }
}

static void test_predicates(void)
{
    assert_true(rg_layout_is_int(parse_tuple("3")) && rg_layout_is_tuple(parse_tuple("(3)")));
    assert_false(rg_layout_is_int(parse_tuple("_")) || rg_layout_is_tuple(parse_tuple("_")));
    assert_true(rg_layout_has_none(parse_tuple("(1,(2,_))")));
    assert_false(rg_layout_has_none(parse_tuple("(1,(2,()))")));
    assert_true(rg_layout_match_structure(parse_tuple("(1,(2,3))"), parse_tuple("(4,(5,6))")));
    assert_false(rg_layout_match_structure(parse_tuple("(1,(2,3))"), parse_tuple("((4,5),6)")));
    assert_false(rg_layout_match_structure(parse_tuple("_"), parse_tuple("_")));
    assert_int_equal(rg_layout_signum(INT64_MIN), -1);
    assert_int_equal(rg_layout_signum(0), 0);
    assert_int_equal(rg_layout_signum(7), 1);
}

static void test_construction_and_mode_access(void)
{
    const rg_tuple modes[] = {rg_tuple_none(), rg_tuple_ints(2, (int64_t[]){3, 4}),
                              rg_tuple_int(5)};
    const rg_tuple t = rg_tuple_of(3, modes), middle = rg_tuple_mode(&t, 1);
    assert_string_equal(format_tuple(&t), "(_,(3,4),5)");
    assert_int_equal(rg_tuple_rank(&t), 3);
    assert_true(rg_tuple_equal(&middle, &modes[1]));
    const rg_tuple missing = rg_tuple_mode(&t, 3), enclosing = rg_tuple_of(1, &missing);
    assert_int_equal(rg_tuple_rank(&enclosing), -1);
}

static rg_tuple reverse_tuple(const rg_tuple *t)
{
    rg_tuple m = *t;
    const size_t length = strlen(t->form);
    for (size_t i = 0; i < length; i++) {
        const char token = t->form[length - 1 - i];
        m.form[i] = (char)(token == '(' ? ')' : token == ')' ? '(' : token);
    }
    for (int i = 0; i < t->leaves; i++)
        m.leaf[i] = t->leaf[t->leaves - 1 - i];
    return m;
}

static void test_colex_is_lex_on_reversed_tuples(void)
{
    const rg_layout *a = random_layout(RG_LEX, 5, -4);
    const rg_tuple extents = reverse_tuple(&a->shape), stride = reverse_tuple(&a->stride);
    const rg_tuple index = rg_tuple_int(random_between(-50, 5000));
    rg_tuple lex, colex;
    int64_t offsets[2];
    ASSERT_OK(rg_layout_idx2crd, &lex, &index, &a->shape, NULL, RG_LEX);
    ASSERT_OK(rg_layout_idx2crd, &colex, &index, &extents, NULL, RG_COLEX);
    colex = reverse_tuple(&colex);
    assert_true(rg_tuple_equal(&lex, &colex));
    ASSERT_OK(rg_layout_crd2idx, &offsets[0], &index, &a->shape, &a->stride, RG_LEX);
    ASSERT_OK(rg_layout_crd2idx, &offsets[1], &index, &extents, &stride, RG_COLEX);
    assert_int_equal(offsets[0], compute_offset(a, index.leaf[0]));
    assert_int_equal(offsets[1], offsets[0]);
}

static void test_zero_stride_gives_coordinate_zero(void)
{
    rg_tuple out;
    ASSERT_OK(rg_layout_idx2crd, &out, parse_tuple("7"), parse_tuple("(3,4)"), parse_tuple("(0,1)"),
              RG_LEX);
    assert_string_equal(format_tuple(&out), "(0,3)");
}

static void test_overflow_is_an_error(void)
{
    const rg_tuple *big = parse_tuple("(4294967296,4294967296,2)");
    rg_tuple out;
    int64_t value;
    ASSERT_VALUE_ERROR("4294967296 overflows", rg_layout_product, &value, big);
    ASSERT_VALUE_ERROR("overflows", rg_layout_inner_product, &value, big, big);
    ASSERT_VALUE_ERROR("overflows", rg_layout_elem_scale, &out, big, big);
    ASSERT_VALUE_ERROR("overflows", rg_layout_prefix_product, &out, big, NULL);
    ASSERT_VALUE_ERROR("overflows", rg_layout_crd2idx, &value, big, big, big, RG_LEX);
    ASSERT_VALUE_ERROR("overflows", rg_layout_idx2crd, &out, parse_tuple("-9223372036854775808"),
                       parse_tuple("2"), parse_tuple("-1"), RG_LEX);
    ASSERT_VALUE_ERROR("None", rg_layout_product, &value, parse_tuple("(2,_)"));
    ASSERT_VALUE_ERROR("order 7", rg_layout_idx2crd, &out, parse_tuple("1"), big, big, (rg_order)7);
}

static void test_text_variants(void)
{
    static const char *const equivalent[] = {"(_2, (_-3, _), (4,))", " ( +2,(-3,None),(4), ) \r\n",
                                             "\xEF\xBB\xBF(2,\n\n(-3,\xC2\xA0NONE),\t(4))"};
    for (int i = 0; i < COUNT_OF(equivalent); i++)
        assert_string_equal(format_tuple(parse_tuple(equivalent[i])), "(2,(-3,_),(4))");
    static const char *const invalid[][2] = {
        {"", "character 1 ends"}, {"(2,3", "',' ')' 5"},
        {"(2 3)", "',' 4"},       {"(2,,3)", "number 4"},
        {"(,)", "number 2"},      {"2)", "end 2"},
        {"4k", "end 2"},          {"1.5", "end"},
        {"- 1", "number"},        {"9223372036854775808", "int64"},
        {"4:1", "end"},
    };
    rg_tuple out;
    for (int i = 0; i < COUNT_OF(invalid); i++)
        ASSERT_VALUE_ERROR(invalid[i][1], rg_layout_parse, &out, invalid[i][0]);
    char small[5];
    ASSERT_VALUE_ERROR("5 6", rg_layout_format, small, sizeof small, parse_tuple("(2,3)"));
}

/* A tuple of `count` copies of `item`. */
static const char *format_repeated_tuple(const char *item, int count)
{
    char *text = allocate_scratch((int64_t)(strlen(item) + 1) * count + 3), *at = text;
    *at++ = '(';
    for (int i = 0; i < count; i++)
        at += sprintf(at, "%s,", item);
    at[-1] = ')';
    return text;
}

static void test_limits(void)
{
    const char *largest =
        format_repeated_tuple("(((((((-9223372036854775808)))))))", RG_TUPLE_MAX_LEAVES);
    const rg_tuple *full = parse_tuple(largest), deeper = rg_tuple_of(1, full);
    assert_string_equal(format_tuple(full), largest);
    rg_tuple out = {0};
    ASSERT_VALUE_ERROR("64 8", rg_layout_flatten, &out, &out);
    ASSERT_VALUE_ERROR("64 8", rg_layout_flatten, &out, &deeper);
    ASSERT_VALUE_ERROR("depth 8", rg_layout_slice, &out, parse_tuple("_"), full);
    ASSERT_VALUE_ERROR("64 leaves", rg_layout_parse, &out, format_repeated_tuple("1", 65));
    ASSERT_VALUE_ERROR("64 leaves", rg_layout_parse, &out, format_repeated_tuple("()", 65));
    char *unclosed = allocate_scratch(1 << 20);
    memset(unclosed, '(', (1 << 20) - 1);
    ASSERT_VALUE_ERROR("depth 8", rg_layout_parse, &out, unclosed);
    memset(unclosed, '<', (1 << 20) - 1);
    ASSERT_VALUE_ERROR("depth 8", rg_layout_tiler_from_text, parse_layout("1", RG_LEX), &out,
                       unclosed, RG_LEX);
}

TEST_MAIN(TEST(test_results_match_pycute, 1, NO_CONTEXT), TEST(test_predicates, 1, NO_CONTEXT),
          TEST(test_construction_and_mode_access, 1, NO_CONTEXT),
          TEST(test_colex_is_lex_on_reversed_tuples, 2000, NO_CONTEXT),
          TEST(test_zero_stride_gives_coordinate_zero, 1, NO_CONTEXT),
          TEST(test_overflow_is_an_error, 1, NO_CONTEXT), TEST(test_text_variants, 1, NO_CONTEXT),
          TEST(test_limits, 1, NO_CONTEXT))
