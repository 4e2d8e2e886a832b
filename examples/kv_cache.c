/* A paged key cache, as in vLLM: new tokens are written through a block table, and sequences are
 * gathered back. The cache stays on the device, which RAGGED_DEVICE selects. */
#include <ragged/ragged.h>
#include <stdio.h>

enum {
    PAGES = 12,
    PAGE_SIZE_IN_TOKENS = 4,
    FEATURES = 16,
    SEQUENCES = 3,
    MAX_PAGES = 3,
    STEPS = 3
};
/* Every call has the same shapes, whatever the number of tokens: spare slots are -1. */
enum { MAX_TOKENS = SEQUENCES * MAX_PAGES * PAGE_SIZE_IN_TOKENS };

/* The pages that each sequence owns, in order; -1 is no page. */
static const int32_t block_table[SEQUENCES][MAX_PAGES] = {{7, 2, -1}, {0, 11, -1}, {5, 1, 8}};
/* The tokens that each sequence gains at each step: prompts, decoding, then a new request. */
static const int32_t new_token_counts[STEPS][SEQUENCES] = {{6, 3, 0}, {1, 1, 0}, {1, 1, 10}};

typedef struct cache {
    rg_context *ctx;
    rg_tensor keys;        /* [PAGES, PAGE_SIZE_IN_TOKENS, FEATURES] */
    rg_tensor block_table; /* [SEQUENCES, MAX_PAGES] */
    rg_tensor offsets;     /* [SEQUENCES + 1] */
    rg_tensor slots;       /* [MAX_TOKENS]: page * PAGE_SIZE_IN_TOKENS + index in the page */
    int32_t lengths[SEQUENCES];
} cache;

/* Replaces the model with a value that identifies its sequence, position and feature. */
static float compute_key(int sequence, int position, int feature)
{
    return (float)(sequence * 10000 + position * 100 + feature);
}

static rg_status create_cache(cache *c, rg_error *err)
{
    const rg_tensor table = rg_matrix(block_table, RG_INT32, SEQUENCES, MAX_PAGES);
    RG_TRY(rg_context_create(&c->ctx, NULL, err));
    RG_TRY(rg_to_device(c->ctx, &c->block_table, &table, err));
    RG_TRY(rg_tensor_alloc(c->ctx, &c->offsets, RG_INT32, 1, (int64_t[]){SEQUENCES + 1}, err));
    RG_TRY(rg_tensor_alloc(c->ctx, &c->slots, RG_INT32, 1, (int64_t[]){MAX_TOKENS}, err));
    return rg_tensor_alloc(c->ctx, &c->keys, RG_FLOAT32, 3,
                           (int64_t[]){PAGES, PAGE_SIZE_IN_TOKENS, FEATURES}, err);
}

/* Sets `slots` for counts[s] tokens of each sequence s, from position first_positions[s]. */
static rg_status compute_slots(cache *c, const int32_t *first_positions, const int32_t *counts,
                               rg_error *err)
{
    const rg_tensor start = rg_vector(first_positions, RG_INT32, SEQUENCES);
    const rg_tensor lengths = rg_vector(counts, RG_INT32, SEQUENCES);
    RG_TRY(rg_offsets_from_lengths(c->ctx, &c->offsets, &lengths, err));
    return rg_map_slots(c->ctx, &c->slots, &c->offsets, &start, &c->block_table,
                        PAGE_SIZE_IN_TOKENS, err);
}

static rg_status append_tokens(cache *c, const int32_t *counts, rg_error *err)
{
    RG_TRY(compute_slots(c, c->lengths, counts, err));
    float keys[MAX_TOKENS][FEATURES] = {{0}};
    for (int s = 0, row = 0; s < SEQUENCES; s++)
        for (int i = 0; i < counts[s]; i++, row++, c->lengths[s]++)
            for (int feature = 0; feature < FEATURES; feature++)
                keys[row][feature] = compute_key(s, c->lengths[s], feature);
    /* A slot is a flat index over the first two dimensions. Rows whose slot is -1 are skipped. */
    const rg_tensor rows = rg_matrix(keys, RG_FLOAT32, MAX_TOKENS, FEATURES);
    return rg_scatter_rows(c->ctx, &c->keys, &c->slots, &rows, 2, err);
}

/* Reads every sequence's keys back, packed, and counts the values that differ. */
static rg_status check_cache(cache *c, int *mismatch_count, rg_error *err)
{
    float keys[MAX_TOKENS][FEATURES] = {{0}};
    const rg_tensor rows = rg_matrix(keys, RG_FLOAT32, MAX_TOKENS, FEATURES);
    RG_TRY(compute_slots(c, (const int32_t[SEQUENCES]){0}, c->lengths, err));
    RG_TRY(rg_gather_rows(c->ctx, &rows, &c->keys, &c->slots, rg_int(0), 2, err));
    for (int s = 0, row = 0; s < SEQUENCES; s++)
        for (int position = 0; position < c->lengths[s]; position++, row++)
            for (int feature = 0; feature < FEATURES; feature++)
                *mismatch_count += keys[row][feature] != compute_key(s, position, feature);
    return RG_OK;
}

static rg_status run_steps(cache *c, int *mismatch_count, rg_error *err)
{
    RG_TRY(create_cache(c, err));
    for (int step = 0; step < STEPS; step++) {
        RG_TRY(append_tokens(c, new_token_counts[step], err));
        RG_TRY(check_cache(c, mismatch_count, err));
        printf("After step %d, the sequences hold", step + 1);
        for (int s = 0; s < SEQUENCES; s++)
            printf(" %d", (int)c->lengths[s]);
        printf(" tokens.\n");
    }
    return RG_OK;
}

int main(void)
{
    cache c = {0};
    rg_error err;
    int mismatch_count = 0;
    const rg_status status = run_steps(&c, &mismatch_count, &err);
    if (status != RG_OK)
        fprintf(stderr, "kv_cache: %s\n", err.message);
    else if (mismatch_count)
        printf("WRONG RESULT: %d values differ.\n", mismatch_count);
    else
        printf("Every key came back from the cache on %s.\n", rg_context_device(c.ctx)->selector);

    rg_tensor_free(&c.keys);
    rg_tensor_free(&c.block_table);
    rg_tensor_free(&c.offsets);
    rg_tensor_free(&c.slots);
    rg_context_destroy(c.ctx);
    return status != RG_OK || mismatch_count;
}
