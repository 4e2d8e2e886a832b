/* The pipeline's storage, and the totals of its output. */
#include "pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct tensor_spec {
    rg_tensor *tensor;
    rg_dtype dtype;
    int rank;
    int64_t shape[3];
} tensor_spec;

static rg_status report_out_of_memory(rg_error *err)
{
    *err = (rg_error){RG_ERROR_MEMORY, "out of memory"};
    return err->status;
}

/* SplitMix64's output function. */
static uint64_t mix_bits(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/* Weights have 8 bits, as in a quantised model. Their products then sum exactly in float32 in any
 * order, so equal pairs of bytes tie in their scores, whichever way a BLAS library tiles them. */
static rg_status draw_weights(rg_context *ctx, const rg_tensor *out, uint64_t stream, rg_error *err)
{
    const int64_t count = rg_tensor_elements(out);
    float *weights = malloc((size_t)count * sizeof *weights);
    if (!weights)
        return report_out_of_memory(err);
    for (int64_t i = 0; i < count; i++)
        weights[i] = (float)(mix_bits(mix_bits(stream) + (uint64_t)i) >> 56) / 128 - 1;
    const rg_tensor view = rg_tensor_host(weights, RG_FLOAT32, out->rank, out->shape);
    const rg_status status = rg_copy(ctx, out, &view, err);
    free(weights);
    return status;
}

/* Allocates every tensor, or frees it. */
static rg_status allocate_or_free_tensors(pipeline *p, bool allocate, rg_error *err)
{
    const int64_t batch = p->settings->batch, block = p->settings->block, dim = p->settings->dim;
    const int64_t max_rows = batch * block + TILE_ROWS;
    const tensor_spec specs[] = {
        {&p->embeddings, RG_FLOAT32, 2, {256, dim}},
        {&p->wq, RG_FLOAT32, 2, {dim, dim}},
        {&p->wk, RG_FLOAT32, 2, {dim, dim}},
        {&p->bytes, RG_UINT8, 1, {SHARD_BYTES}},
        {&p->sizes, RG_INT32, 1, {SHARD_SENTENCES}},
        {&p->slices, RG_INT64, 2, {SHARD_SENTENCES, 2}},
        {&p->origins, RG_INT64, 2, {SHARD_SENTENCES, 3}},
        {&p->shuffled, RG_INT64, 2, {SHARD_SENTENCES, 2}},
        {&p->order, RG_INT32, 1, {SHARD_SENTENCES}},
        {&p->lengths, RG_INT64, 1, {SHARD_SENTENCES}},
        {&p->tokens, RG_UINT8, 2, {batch, block}},
        {&p->valid, RG_BOOL, 2, {batch, block}},
        {&p->offsets, RG_INT32, 1, {batch + 1}},
        {&p->padded, RG_FLOAT32, 3, {batch, block, dim}},
        {&p->hidden, RG_FLOAT32, 2, {max_rows, dim}},
        {&p->scores, RG_FLOAT32, 1, {max_rows}},
        {&p->boundaries, RG_BOOL, 1, {max_rows}},
        {&p->chunks, RG_INT32, 1, {max_rows}},
        {&p->chunk_lengths, RG_INT32, 1, {max_rows}},
        {&p->pooled, RG_FLOAT32, 2, {max_rows, dim}},
        {&p->selected, RG_FLOAT32, 2, {max_rows, dim}},
        {&p->expanded, RG_FLOAT32, 2, {max_rows, dim}},
        {&p->tiles, RG_FLOAT32, 1, {max_rows * dim}},
    };
    for (const tensor_spec *r = specs; r < specs + sizeof specs / sizeof *specs; r++) {
        if (allocate)
            RG_TRY(rg_tensor_alloc(p->ctx, r->tensor, r->dtype, r->rank, r->shape, err));
        else
            rg_tensor_free(r->tensor);
    }
    return RG_OK;
}

rg_status pipeline_create(pipeline *p, const char *selector, const settings *s, rg_error *err)
{
    *p = (pipeline){.settings = s};
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = selector;
    options.strict = true;
    RG_TRY(rg_context_create(&p->ctx, &options, err));

    p->host_slices = malloc(SHARD_SENTENCES * sizeof *p->host_slices);
    p->host_order = malloc(SHARD_SENTENCES * sizeof *p->host_order);
    p->host_lengths = malloc(SHARD_SENTENCES * sizeof *p->host_lengths);
    if (!p->host_slices || !p->host_order || !p->host_lengths)
        return report_out_of_memory(err);
    RG_TRY(allocate_or_free_tensors(p, true, err));

    const uint64_t stream = (uint64_t)s->seed * 4;
    RG_TRY(draw_weights(p->ctx, &p->embeddings, stream + 1, err));
    RG_TRY(draw_weights(p->ctx, &p->wq, stream + 2, err));
    return draw_weights(p->ctx, &p->wk, stream + 3, err);
}

void pipeline_destroy(pipeline *p)
{
    allocate_or_free_tensors(p, false, NULL);
    free(p->host_slices);
    free(p->host_order);
    free(p->host_lengths);
    rg_context_destroy(p->ctx);
}

rg_status pipeline_read(const pipeline *p, void **copy, const rg_tensor *t, rg_error *err)
{
    *copy = calloc((size_t)rg_tensor_elements(t) + 1, (size_t)rg_dtype_size(t->dtype));
    if (!*copy)
        return report_out_of_memory(err);
    const rg_tensor view = rg_tensor_host(*copy, t->dtype, t->rank, t->shape);
    return rg_copy(p->ctx, &view, t, err);
}

rg_status pipeline_add_totals(const pipeline *p, totals *sum, rg_error *err)
{
    int64_t boundaries = 0;
    const rg_tensor count = rg_count(&boundaries);
    RG_TRY(rg_nonzero(p->ctx, NULL, &count, &p->boundaries, err));

    void *tiles = NULL;
    const rg_status status = pipeline_read(p, &tiles, &p->tiles, err);
    if (status == RG_OK) {
        /* Each word is hashed with its position in the file's output, so batches sum in any order.
         */
        const uint64_t batch_hash = mix_bits((uint64_t)(p->shard->first_sentence + p->first) + 1);
        const uint64_t *words = tiles;
        uint64_t digest = 0;
        for (int64_t i = 0; i < p->tiles.shape[0] / 2; i++)
            digest += mix_bits(words[i] ^ (batch_hash + (uint64_t)i));
        sum->digest += digest;
        sum->batches++;
        sum->blocks += (uint64_t)p->rows;
        sum->bytes += (uint64_t)p->total;
        sum->boundaries += (uint64_t)boundaries;
    }
    free(tiles);
    return status;
}

void print_totals(const totals *sum)
{
    printf("Result: %" PRIu64 " bytes, %" PRIu64 " blocks, %" PRIu64 " batches, %" PRIu64
           " boundaries, digest %016" PRIx64 "\n",
           sum->bytes, sum->blocks, sum->batches, sum->boundaries, sum->digest);
}
