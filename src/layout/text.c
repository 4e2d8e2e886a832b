/* The text form of IntTuples, layouts and tilers. */
#include "base/text.h"
#include "modes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    rg_calc calc;
    const char *text, *at;
} parser;

/* Skips spaces, newlines, and UTF-8's byte order mark and no-break space. */
static const char *skip_whitespace(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (strncmp(at, "\xEF\xBB\xBF", 3) == 0)
            at += 3;
        else if (strncmp(at, "\xC2\xA0", 2) == 0)
            at += 2;
        else
            return at;
    }
}

static bool accept_token(parser *r, char token)
{
    r->at = skip_whitespace(r->at);
    if (*r->at != token)
        return false;
    r->at += token != '\0';
    return true;
}

static bool expect_token(parser *r, bool found, const char *expected)
{
    return rg_expect(&r->calc, found, "expected %s at character %ld of \"%.200s\"%s", expected,
                     (long)(r->at - r->text) + 1, r->text, *r->at ? "" : ", where the text ends");
}

/* Advances to the next item of a list, if there is one. A trailing comma is allowed. */
static bool find_next_item(parser *r, char closing_token, bool first)
{
    if (r->calc.status != RG_OK || accept_token(r, closing_token))
        return false;
    return first || (expect_token(r, accept_token(r, ','),
                                  closing_token == ')' ? "',' or ')'" : "',' or '>'") &&
                     !accept_token(r, closing_token));
}

static bool starts_number(const char *at)
{
    at += *at == '-' || *at == '+';
    return *at >= '0' && *at <= '9';
}

static void read_tuple(parser *r, rg_builder *out)
{
    if (accept_token(r, '(')) {
        rg_build_open(out);
        for (bool first = true; find_next_item(r, ')', first); first = false)
            read_tuple(r, out);
        rg_build_close(out);
        return;
    }
    const bool has_underscore = accept_token(r, '_');
    if (starts_number(r->at)) {
        char *end;
        errno = 0;
        rg_build_int(out, strtoll(r->at, &end, 10));
        expect_token(r, errno == 0, "a number that fits int64");
        r->at = end;
    } else if (has_underscore ||
               expect_token(r, rg_text_is((rg_text){r->at, (int)strspn(r->at, "NOEnoe")}, "none"),
                            "a number, '_' or '('")) {
        rg_build_none(out);
        r->at += has_underscore ? 0 : 4;
    }
}

static rg_status read_complete_tuple(parser *r, rg_tuple *out)
{
    rg_builder b;
    rg_build_start(&b, &r->calc);
    read_tuple(r, &b);
    return rg_build_finish(&b, out);
}

static rg_status read_start(parser *r, const char *text, rg_error *err)
{
    RG_REQUIRE(err, text, "text is NULL");
    *r = (parser){{RG_OK, err}, text, text};
    return RG_OK;
}

/* Consumes the suffix that marks a colex layout, if it is next. */
static bool accept_colex(parser *r)
{
    r->at = skip_whitespace(r->at);
    const rg_text word = {r->at, (int)strspn(r->at, "CELOXcelox")};
    const bool is_colex = rg_text_is(word, "colex");
    r->at += is_colex ? word.length : 0;
    return is_colex;
}

static rg_status read_end(parser *r)
{
    expect_token(r, accept_token(r, '\0'), "the end");
    return r->calc.status;
}

rg_status rg_layout_parse(rg_tuple *out, const char *text, rg_error *err)
{
    parser r;
    rg_builder b;
    RG_TRY(read_start(&r, text, err));
    rg_build_start(&b, &r.calc);
    read_tuple(&r, &b);
    RG_TRY(read_end(&r));
    return rg_build_finish(&b, out);
}

rg_status rg_layout_from_text(rg_layout *out, const char *text, rg_order order, rg_error *err)
{
    parser r;
    rg_tuple shape, stride;
    RG_TRY(read_start(&r, text, err));
    RG_TRY(read_complete_tuple(&r, &shape));
    const bool has_stride = accept_token(&r, ':');
    if (has_stride)
        RG_TRY(read_complete_tuple(&r, &stride));
    if (accept_colex(&r))
        order = RG_COLEX;
    RG_TRY(read_end(&r));
    return rg_layout_make(out, &shape, has_stride ? &stride : NULL, order, err);
}

/* In a shape that serves as a tiler, n stands for n:1 and None for an unchanged mode. */
static void write_shape_tiler(rg_writer *b, rg_node shape)
{
    for (; *shape.form; shape.form++) {
        if (*shape.form == '(') {
            rg_write_open(b);
        } else if (*shape.form == ')') {
            rg_write_close(b);
        } else {
            rg_write_mode(b, (rg_mode){rg_node_is_none(shape) ? 1 : *shape.leaf, 1});
            shape.leaf++;
        }
    }
}

static rg_status read_tiler(parser *r, rg_writer *b, rg_builder *profile)
{
    if (accept_token(r, '<')) {
        rg_write_open(b);
        rg_build_open(profile);
        for (bool first = true; find_next_item(r, '>', first); first = false)
            RG_TRY(read_tiler(r, b, profile));
        rg_write_close(b);
        rg_build_close(profile);
        return r->calc.status;
    }
    rg_layout layout;
    RG_TRY(read_complete_tuple(r, &layout.shape));
    if (accept_token(r, ':')) {
        RG_TRY(read_complete_tuple(r, &layout.stride));
        rg_expect(&r->calc, !accept_colex(r) || b->order == RG_COLEX,
                  "the tiler \"%.200s\" has order colex, but the layout has order lex", r->text);
        RG_TRY(rg_layout_make(&layout, &layout.shape, &layout.stride, b->order, r->calc.err));
        rg_write_part(b, rg_whole(&layout));
        rg_build_int(profile, 1);
    } else {
        write_shape_tiler(b, rg_root(&layout.shape));
        rg_build_node(profile, rg_root(&layout.shape));
    }
    return r->calc.status;
}

rg_status rg_layout_tiler_from_text(rg_layout *b, rg_tuple *profile, const char *text,
                                    rg_order order, rg_error *err)
{
    parser r;
    rg_writer layouts;
    rg_builder profile_builder;
    RG_TRY(read_start(&r, text, err));
    rg_write_start(&layouts, &r.calc, order);
    rg_build_start(&profile_builder, &r.calc);
    RG_TRY(read_tiler(&r, &layouts, &profile_builder));
    RG_TRY(read_end(&r));
    RG_TRY(rg_write_finish(&layouts, b));
    return rg_build_finish(&profile_builder, profile);
}

enum { LEAF_TEXT_SIZE = sizeof "-9223372036854775808" };

static char *print_tuple(char *at, const rg_tuple *t)
{
    const int64_t *leaf = t->leaf;
    for (const char *token = t->form; *token; token++) {
        if (token > t->form && token[-1] != '(' && *token != ')')
            *at++ = ',';
        if (*token == 'i')
            at += snprintf(at, LEAF_TEXT_SIZE, "%" PRId64, *leaf);
        else
            *at++ = *token;
        leaf += *token == 'i' || *token == '_';
    }
    return at;
}

static rg_status print_text(char *text, size_t capacity, const rg_tuple *shape,
                            const rg_tuple *stride, const char *suffix, rg_error *err)
{
    char buffer[RG_LAYOUT_TEXT], *end = print_tuple(buffer, shape);
    if (stride) {
        *end++ = ':';
        end = print_tuple(end, stride);
    }
    memcpy(end, suffix, strlen(suffix) + 1);
    const size_t required_size = strlen(buffer) + 1;
    RG_REQUIRE(err, text, "text is NULL");
    RG_REQUIRE(err, required_size <= capacity, "capacity is %d, but the text needs %d bytes",
               (int)capacity, (int)required_size);
    memcpy(text, buffer, required_size);
    return RG_OK;
}

rg_status rg_layout_format(char *text, size_t capacity, const rg_tuple *t, rg_error *err)
{
    RG_TRY(rg_tuple_check(t, "t", err));
    return print_text(text, capacity, t, NULL, "", err);
}

rg_status rg_layout_to_text(char *text, size_t capacity, const rg_layout *layout, rg_error *err)
{
    RG_TRY(rg_layout_check(layout, "layout", err));
    return print_text(text, capacity, &layout->shape, &layout->stride,
                      layout->order == RG_COLEX ? " colex" : "", err);
}
