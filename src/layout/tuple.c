/* The structure of IntTuples: validation, traversal, construction and slicing. */
#include "tuple.h"

#include <string.h>

static bool is_well_formed(const rg_tuple *t)
{
    int depth = 0, leaves = 0, empty_count = 0;
    size_t index = 0;
    do {
        const char token = t->form[index];
        if (token == '(') {
            depth++;
        } else if (token == ')' && depth > 0) {
            depth--;
            empty_count += t->form[index - 1] == '(';
        } else if (token == 'i' || token == '_') {
            leaves++;
        } else {
            return false;
        }
        if (depth > RG_TUPLE_MAX_DEPTH || ++index == sizeof t->form)
            return false;
    } while (depth > 0);
    return t->form[index] == '\0' && leaves == t->leaves &&
           leaves + empty_count <= RG_TUPLE_MAX_LEAVES;
}

static bool is_valid_tuple(const rg_tuple *t)
{
    return t && is_well_formed(t);
}

rg_status rg_tuple_check(const rg_tuple *t, const char *name, rg_error *err)
{
    RG_REQUIRE(err, t, "%s is NULL", name);
    RG_REQUIRE(err, is_well_formed(t), "%s is not an IntTuple of at most %d leaves and depth %d",
               name, RG_TUPLE_MAX_LEAVES, RG_TUPLE_MAX_DEPTH);
    return RG_OK;
}

rg_status rg_tuple_check_ints(const rg_tuple *t, const char *name, rg_error *err)
{
    RG_TRY(rg_tuple_check(t, name, err));
    RG_REQUIRE(err, !strchr(t->form, '_'), "%s holds None where an integer is needed", name);
    return RG_OK;
}

rg_status rg_tuple_check_congruent(const rg_tuple *a, const char *a_name, const rg_tuple *b,
                                   const char *b_name, rg_error *err)
{
    RG_TRY(rg_tuple_check_ints(a, a_name, err));
    RG_TRY(rg_tuple_check_ints(b, b_name, err));
    if (strcmp(a->form, b->form) == 0)
        return RG_OK;
    char a_text[RG_LAYOUT_TEXT], b_text[RG_LAYOUT_TEXT];
    RG_TRY(rg_layout_format(a_text, sizeof a_text, a, err));
    RG_TRY(rg_layout_format(b_text, sizeof b_text, b, err));
    return rg_fail(err, RG_ERROR_VALUE, "%s is %.400s and %s is %.400s, which differ in nesting",
                   a_name, a_text, b_name, b_text);
}

rg_node rg_node_next(rg_node n)
{
    int depth = 0;
    do {
        const char token = *n.form++;
        depth += (token == '(') - (token == ')');
        n.leaf += token == 'i' || token == '_';
    } while (depth > 0);
    return n;
}

int rg_node_rank(rg_node n)
{
    if (!rg_node_is_tuple(n))
        return 1;
    int rank = 0;
    for (n = rg_node_first(n); rg_node_exists(n); n = rg_node_next(n))
        rank++;
    return rank;
}

rg_node rg_node_mode(rg_node n, int index)
{
    if (rg_node_is_tuple(n))
        for (n = rg_node_first(n); index > 0; index--)
            n = rg_node_next(n);
    return n;
}

bool rg_node_expect_same_rank(rg_calc *c, rg_node a, const char *a_name, rg_node b,
                              const char *b_name)
{
    return rg_expect(c, rg_node_is_tuple(b), "%s has a tuple where %s has none", a_name, b_name) &&
           rg_expect(c, rg_node_rank(a) == rg_node_rank(b),
                     "%s has a tuple of %d modes where %s has %d", a_name, rg_node_rank(a), b_name,
                     rg_node_rank(b));
}

void rg_build_start(rg_builder *b, rg_calc *c)
{
    b->calc = c;
    b->length = b->depth = b->leaf_count = b->tuple.leaves = 0;
}

/* The limits keep the form within its array: 64 leaves, each inside at most 8 brackets. */
static void append_token(rg_builder *b, char token, int64_t value)
{
    if (b->calc->status != RG_OK)
        return;
    const bool is_leaf = token == 'i' || token == '_';
    b->depth += (token == '(') - (token == ')');
    b->leaf_count += is_leaf || (token == ')' && b->tuple.form[b->length - 1] == '(');
    if (!rg_expect(b->calc, b->depth <= RG_TUPLE_MAX_DEPTH,
                   "an IntTuple is nested past the limit of depth %d", RG_TUPLE_MAX_DEPTH) ||
        !rg_expect(b->calc, b->leaf_count <= RG_TUPLE_MAX_LEAVES,
                   "an IntTuple has more than the limit of %d leaves", RG_TUPLE_MAX_LEAVES))
        return;
    b->tuple.form[b->length++] = token;
    if (is_leaf)
        b->tuple.leaf[b->tuple.leaves++] = value;
}

void rg_build_open(rg_builder *b)
{
    append_token(b, '(', 0);
}

void rg_build_close(rg_builder *b)
{
    append_token(b, ')', 0);
}

void rg_build_int(rg_builder *b, int64_t value)
{
    append_token(b, 'i', value);
}

void rg_build_none(rg_builder *b)
{
    append_token(b, '_', 0);
}

void rg_build_node(rg_builder *b, rg_node n)
{
    for (const char *end = rg_node_next(n).form; n.form < end; n.form++)
        append_token(b, *n.form, *n.form == '(' || *n.form == ')' ? 0 : *n.leaf++);
}

rg_status rg_build_finish(rg_builder *b, rg_tuple *out)
{
    RG_TRY(b->calc->status);
    RG_REQUIRE(b->calc->err, out, "out is NULL");
    memset(out, 0, sizeof *out);
    out->leaves = b->tuple.leaves;
    memcpy(out->leaf, b->tuple.leaf, (size_t)out->leaves * sizeof *out->leaf);
    memcpy(out->form, b->tuple.form, (size_t)b->length);
    return RG_OK;
}

static const rg_tuple invalid_tuple;

static rg_tuple finish_tuple(rg_builder *b)
{
    rg_tuple t;
    return rg_build_finish(b, &t) == RG_OK ? t : invalid_tuple;
}

rg_tuple rg_tuple_int(int64_t value)
{
    return (rg_tuple){1, {value}, "i"};
}

rg_tuple rg_tuple_none(void)
{
    return (rg_tuple){1, {0}, "_"};
}

rg_tuple rg_tuple_ints(int count, const int64_t *values)
{
    rg_tuple t = invalid_tuple;
    if (count < 0 || count > RG_TUPLE_MAX_LEAVES || (count > 0 && !values))
        return t;
    t.form[0] = '(';
    for (; t.leaves < count; t.leaves++) {
        t.form[t.leaves + 1] = 'i';
        t.leaf[t.leaves] = values[t.leaves];
    }
    t.form[count + 1] = ')';
    return t;
}

rg_tuple rg_tuple_of(int count, const rg_tuple *modes)
{
    if (count < 0 || count > RG_TUPLE_MAX_LEAVES || (count > 0 && !modes))
        return invalid_tuple;
    rg_calc c = {RG_OK, NULL};
    rg_builder b;
    rg_build_start(&b, &c);
    rg_build_open(&b);
    for (int i = 0; i < count; i++) {
        if (!is_well_formed(&modes[i]))
            return invalid_tuple;
        rg_build_node(&b, rg_root(&modes[i]));
    }
    rg_build_close(&b);
    return finish_tuple(&b);
}

rg_tuple rg_tuple_mode(const rg_tuple *t, int index)
{
    if (index < 0 || index >= rg_tuple_rank(t))
        return invalid_tuple;
    rg_calc c = {RG_OK, NULL};
    rg_builder b;
    rg_build_start(&b, &c);
    rg_build_node(&b, rg_node_mode(rg_root(t), index));
    return finish_tuple(&b);
}

int rg_tuple_rank(const rg_tuple *t)
{
    return is_valid_tuple(t) ? rg_node_rank(rg_root(t)) : -1;
}

bool rg_tuple_equal(const rg_tuple *a, const rg_tuple *b)
{
    return is_valid_tuple(a) && is_valid_tuple(b) && strcmp(a->form, b->form) == 0 &&
           memcmp(a->leaf, b->leaf, (size_t)a->leaves * sizeof *a->leaf) == 0;
}

bool rg_layout_is_int(const rg_tuple *t)
{
    return is_valid_tuple(t) && t->form[0] == 'i';
}

bool rg_layout_is_tuple(const rg_tuple *t)
{
    return is_valid_tuple(t) && t->form[0] == '(';
}

bool rg_layout_has_none(const rg_tuple *t)
{
    return is_valid_tuple(t) && strchr(t->form, '_');
}

bool rg_layout_match_structure(const rg_tuple *a, const rg_tuple *b)
{
    return is_valid_tuple(a) && is_valid_tuple(b) && strcmp(a->form, b->form) == 0 &&
           !strchr(a->form, '_');
}

rg_status rg_layout_as_tuple(rg_tuple *out, const rg_tuple *t, rg_error *err)
{
    RG_TRY(rg_tuple_check(t, "t", err));
    RG_REQUIRE(err, out, "out is NULL");
    *out = t->form[0] == 'i' ? rg_tuple_ints(1, t->leaf) : *t;
    return RG_OK;
}

rg_status rg_layout_flatten(rg_tuple *out, const rg_tuple *t, rg_error *err)
{
    RG_TRY(rg_tuple_check(t, "t", err));
    rg_calc c = {RG_OK, err};
    rg_builder b;
    rg_build_start(&b, &c);
    rg_build_open(&b);
    for (rg_node n = rg_root(t); *n.form; n.form++)
        if (*n.form == 'i' || *n.form == '_')
            append_token(&b, *n.form, *n.leaf++);
    rg_build_close(&b);
    return rg_build_finish(&b, out);
}

static void slice_node(rg_builder *out, rg_node coord, rg_node target)
{
    if (rg_node_is_none(coord)) {
        rg_build_node(out, target);
    } else if (rg_node_is_tuple(coord) &&
               rg_node_expect_same_rank(out->calc, coord, "coord", target, "the target")) {
        for (int i = 0, rank = rg_node_rank(coord); i < rank; i++)
            slice_node(out, rg_node_mode(coord, i), rg_node_mode(target, i));
    }
}

rg_status rg_layout_slice(rg_tuple *out, const rg_tuple *coord, const rg_tuple *target,
                          rg_error *err)
{
    RG_TRY(rg_tuple_check(coord, "coord", err));
    RG_TRY(rg_tuple_check(target, "target", err));
    rg_calc c = {RG_OK, err};
    rg_builder b;
    rg_build_start(&b, &c);
    rg_build_open(&b);
    slice_node(&b, rg_root(coord), rg_root(target));
    rg_build_close(&b);
    return rg_build_finish(&b, out);
}
