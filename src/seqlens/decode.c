/* Sequence lengths from text. */
#include "base/tensor.h"
#include "base/text.h"
#include "internal.h"

#include <stdlib.h>

static rg_status read_int(int32_t *out, const char *name, rg_text text, rg_error *err)
{
    int64_t value;
    RG_REQUIRE(err, rg_text_integer(text, &value) && value >= INT32_MIN && value <= INT32_MAX,
               "%.200s holds \"%.*s\", which is not an integer that fits int32", name,
               RG_TEXT(text));
    *out = (int32_t)value;
    return RG_OK;
}

typedef struct integer_list {
    rg_text rest;
    int64_t count;
    int32_t value; /* the last one read */
} integer_list;

/* Checks and counts the values of `text`, so that read_next_value cannot fail. */
static rg_status parse_list(integer_list *l, const char *name, const char *text, rg_error *err)
{
    RG_REQUIRE(err, text, "%s is NULL", name);
    *l = (integer_list){rg_text_from(text), 0, 0};
    for (rg_text rest = l->rest; rest.at; l->count++)
        RG_TRY(read_int(&l->value, name, rg_text_cut(&rest, ','), err));
    return RG_OK;
}

/* A list that has ended repeats its last value. */
static int32_t read_next_value(integer_list *l)
{
    if (l->rest.at)
        read_int(&l->value, "", rg_text_cut(&l->rest, ','), NULL);
    return l->value;
}

typedef struct specification {
    integer_list q, k, k_pad;
} specification;

static rg_status parse_lists(specification *s, rg_seqlens_mode mode, const char *q,
                             const rg_seqlens_options *o, rg_error *err)
{
    RG_TRY(parse_list(&s->q, "q", q, err));
    RG_TRY(parse_list(&s->k, "k", o->k ? o->k : "-1", err));
    RG_TRY(parse_list(&s->k_pad, "k_pad", o->k_pad ? o->k_pad : "-1", err));
    RG_REQUIRE(err, mode == RG_SEQLENS_GROUP || s->q.count == 1,
               "q has %" PRId64 " values, but batch mode takes 1; group mode takes a list",
               s->q.count);
    RG_REQUIRE(err, s->k.count == s->q.count || (s->k.count == 1 && s->k.value == -1),
               "k has %" PRId64 " values and q has %" PRId64 "; k must have as many, or be -1",
               s->k.count, s->q.count);
    RG_REQUIRE(err, s->k_pad.count == s->q.count || s->k_pad.count == 1,
               "k_pad has %" PRId64 " values and q has %" PRId64 "; k_pad must have as many, or 1",
               s->k_pad.count, s->q.count);
    return RG_OK;
}

typedef struct sequence {
    int32_t q, k, k_pad;
} sequence;

static rg_status read_next_sequence(sequence *out, specification *s, int32_t k_min, rg_error *err)
{
    const int32_t q = read_next_value(&s->q), given_k = read_next_value(&s->k),
                  k_pad = read_next_value(&s->k_pad);
    const int32_t k = given_k < 0 ? q : given_k;
    RG_REQUIRE(err, q >= 0, "q holds %" PRId32 ", which is below 0", q);
    RG_REQUIRE(err, k >= k_min, "k holds %" PRId32 ", which is below k_min, %" PRId32, k, k_min);
    RG_REQUIRE(err, k_pad <= 0 || k_pad >= k,
               "k_pad holds %" PRId32 ", which is below its k, %" PRId32, k_pad, k);
    *out = (sequence){q, k, k_pad};
    return RG_OK;
}

static void fill_range(int32_t *out, int32_t from, int32_t to, int32_t value)
{
    for (; out && from < to; from++)
        out[from] = value;
}

static rg_status decode_batch(int32_t *q, int32_t *k, int32_t *k_pad, int32_t batch,
                              specification *s, const rg_seqlens_options *o, rg_error *err)
{
    sequence common;
    RG_TRY(read_next_sequence(&common, s, o->k_min, err));
    RG_REQUIRE(err, !o->append_kvcache || o->k_min >= 0,
               "k_min is %" PRId32 ", but lengths drawn for append_kvcache must be at least 0",
               o->k_min);
    fill_range(q, 0, batch, common.q);
    fill_range(k, 0, batch, common.k);
    fill_range(k_pad, 0, batch, -1);
    if (k && o->append_kvcache)
        return rg_seqlens_randints(k + 1, batch - 1, o->k_min, common.k, o->seed, err);
    return RG_OK;
}

static rg_status decode_group(int32_t *q, int32_t *k, int32_t *k_pad, int32_t batch,
                              specification *s, const rg_seqlens_options *o, rg_error *err)
{
    sequence last;
    int32_t listed_count = 0;
    do {
        RG_TRY(read_next_sequence(&last, s, o->k_min, err));
        q[listed_count] = last.q;
        fill_range(k, listed_count, listed_count + 1, last.k);
        fill_range(k_pad, listed_count, listed_count + 1, last.k_pad);
    } while (++listed_count < batch && listed_count < s->q.count);
    if (listed_count == batch)
        return RG_OK;
    uint32_t seed; /* shared, so that the drawn k equal the drawn q where k defaults to q */
    RG_TRY(rg_seed_resolve(&seed, o->seed, err));
    fill_range(k_pad, listed_count, batch, last.k_pad);
    RG_TRY(rg_seqlens_generate_seqlens(q + listed_count, RG_SEQLENS_GROUP, batch - listed_count,
                                       last.q, 1, last.k_pad, &seed, err));
    return k ? rg_seqlens_generate_seqlens(k + listed_count, RG_SEQLENS_GROUP, batch - listed_count,
                                           last.k, o->k_min, last.k_pad, &seed, err)
             : RG_OK;
}

rg_status rg_seqlens_decode_seqlen(int32_t *q, int32_t *k, int32_t *k_pad, rg_seqlens_mode mode,
                                   int32_t batch, const char *q_text,
                                   const rg_seqlens_options *options, rg_error *err)
{
    rg_seqlens_options o = RG_SEQLENS_DEFAULTS;
    specification s;
    RG_TRY(rg_options_read(&o, options, err));
    RG_TRY(rg_seqlens_check(mode, "batch", batch, err));
    RG_REQUIRE(err, q, "the output q is NULL");
    RG_TRY(parse_lists(&s, mode, q_text, &o, err));
    return mode == RG_SEQLENS_BATCH ? decode_batch(q, k, k_pad, batch, &s, &o, err)
                                    : decode_group(q, k, k_pad, batch, &s, &o, err);
}

rg_status rg_seqlens_mode_parse(rg_seqlens_mode *mode, const char *text, rg_error *err)
{
    RG_REQUIRE(err, mode && text, "mode is NULL");
    const rg_text word = rg_text_from(text);
    const bool group = rg_text_is(word, "group");
    RG_REQUIRE(err, group || rg_text_is(word, "batch"),
               "mode is \"%.*s\", but must be \"batch\" or \"group\"", RG_TEXT(word));
    *mode = group ? RG_SEQLENS_GROUP : RG_SEQLENS_BATCH;
    return RG_OK;
}

rg_status rg_seqlens_env_get_int(int32_t *out, const char *name, int32_t fallback, rg_error *err)
{
    RG_REQUIRE(err, out && name, "%s is NULL", out ? "name" : "out");
    const char *text = getenv(name);
    if (text)
        return read_int(out, name, rg_text_from(text), err);
    *out = fallback;
    return RG_OK;
}
