/* A padded batch to FlashAttention's packed form (values, cu_seqlens, max_seqlen) and back.
 * RAGGED_DEVICE chooses where it runs. */
#include <inttypes.h>
#include <ragged/ragged.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 4, WIDTH = 5, CAPACITY = BATCH * WIDTH, PAD = -100 };

/* As a tokenizer leaves them: padded on either side, and one sequence empty. */
static const int32_t input_ids[BATCH][WIDTH] = {
    {11, 12, 13, PAD, PAD},
    {PAD, PAD, PAD, PAD, PAD},
    {21, 22, 23, 24, 25},
    {PAD, PAD, PAD, 31, 32},
};
static const int64_t attention_mask[BATCH][WIDTH] = {
    {1, 1, 1, 0, 0},
    {0, 0, 0, 0, 0},
    {1, 1, 1, 1, 1},
    {0, 0, 0, 1, 1},
};

typedef struct packed {
    int32_t values[CAPACITY], position_ids[CAPACITY], cu_seqlens[BATCH + 1];
    int64_t total, max_seqlen;
    int32_t restored[BATCH][WIDTH];
} packed;

static rg_status run_round_trip(rg_context *ctx, packed *p, rg_error *err)
{
    const rg_tensor padded = rg_matrix(input_ids, RG_INT32, BATCH, WIDTH);
    const rg_tensor mask = rg_matrix(attention_mask, RG_INT64, BATCH, WIDTH);
    const rg_tensor cu_seqlens = rg_vector(p->cu_seqlens, RG_INT32, BATCH + 1);
    const rg_tensor total = rg_count(&p->total);

    /* The number of tokens is not known yet: pass the maximum capacity, and receive the count. */
    const rg_tensor buffer = rg_vector(p->values, RG_INT32, CAPACITY);
    RG_TRY(rg_unpad(ctx, &buffer, &cu_seqlens, &total, &padded, &mask, err));
    const rg_tensor values = rg_tensor_slice(&buffer, 0, 0, p->total);

    const rg_tensor position_ids = rg_vector(p->position_ids, RG_INT32, p->total);
    RG_TRY(rg_position_ids(ctx, &position_ids, NULL, &cu_seqlens, err));
    RG_TRY(rg_max_length(ctx, &p->max_seqlen, &cu_seqlens, err));

    /* Attention would run on `values` here. */

    const rg_tensor restored = rg_matrix(p->restored, RG_INT32, BATCH, WIDTH);
    return rg_repad(ctx, &restored, &values, &mask, rg_int(PAD), false, err);
}

/* Prints a result, and returns whether it is the expected one. */
static bool print_and_compare(const char *name, const int32_t *actual, const int32_t *expected,
                              size_t bytes)
{
    printf("%-13s", name);
    for (size_t i = 0; i < bytes / sizeof *actual; i++)
        printf(" %" PRId32, actual[i]);
    printf("\n");
    return memcmp(actual, expected, bytes) == 0;
}

int main(void)
{
    static const int32_t values[] = {11, 12, 13, 21, 22, 23, 24, 25, 31, 32};
    static const int32_t position_ids[] = {0, 1, 2, 0, 1, 2, 3, 4, 0, 1};
    static const int32_t cu_seqlens[] = {0, 3, 3, 8, 10};

    rg_context *ctx = NULL;
    rg_error err;
    packed p = {0};
    const bool succeeded =
        rg_context_create(&ctx, NULL, &err) == RG_OK && run_round_trip(ctx, &p, &err) == RG_OK;
    rg_context_destroy(ctx);
    if (!succeeded) {
        fprintf(stderr, "varlen_batch: %s\n", err.message);
        return 1;
    }

    bool is_correct = p.total == 10 && p.max_seqlen == 5;
    is_correct &= print_and_compare("values", p.values, values, sizeof values);
    is_correct &=
        print_and_compare("position_ids", p.position_ids, position_ids, sizeof position_ids);
    is_correct &= print_and_compare("cu_seqlens", p.cu_seqlens, cu_seqlens, sizeof cu_seqlens);
    printf("max_seqlen    %" PRId64 "\n", p.max_seqlen);
    is_correct &= memcmp(p.restored, input_ids, sizeof input_ids) == 0;
    puts(is_correct ? "Padded again, it is the original batch." : "WRONG RESULT");
    return is_correct ? 0 : 1;
}
