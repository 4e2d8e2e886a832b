#include "scheduler.h"

#include <stdlib.h>

static int count_pages(const request *r)
{
    return (r->max_length + PAGE_SIZE_IN_TOKENS - 1) / PAGE_SIZE_IN_TOKENS;
}

void create_scheduler(scheduler *s, device *d, const model *m, request *requests, int request_count,
                      int max_batch, rg_sampling_options sampling, int64_t seed)
{
    *s = (scheduler){
        .sampling = sampling, .waiting = requests, .waiting_end = requests + request_count};
    s->max_batch = max_batch < request_count ? max_batch : request_count;
    s->max_tokens = m->config.max_positions + s->max_batch;
    for (int i = 0; i < request_count; i++)
        if (count_pages(&requests[i]) > s->table_width)
            s->table_width = count_pages(&requests[i]);
    const int page_count = s->max_batch * s->table_width;
    s->free_pages = allocate_zeroed(page_count, sizeof *s->free_pages);
    for (; s->free_page_count < page_count; s->free_page_count++)
        s->free_pages[s->free_page_count] = s->free_page_count;
    create_transformer(&s->transformer, d, m, s->max_tokens, s->max_batch, page_count);

    const int input_count = 4 * s->max_batch + 1 + s->max_tokens;
    s->host_inputs = allocate_zeroed(input_count, sizeof *s->host_inputs);
    s->inputs = create_tensor(d, RG_INT32, input_count, 0);
    s->sampled = create_tensor(d, RG_INT32, s->max_batch, 0);
    s->keep_mask = create_tensor(d, RG_BOOL, s->max_batch, 0);
    s->block_table = create_tensor(d, RG_INT32, s->max_batch, s->table_width);
    s->spare_block_table = create_tensor(d, RG_INT32, s->max_batch, s->table_width);
    s->seed = create_tensor(d, RG_INT64, s->max_batch, 0);
    CALL(d, rg_fill, &s->seed, rg_int(seed));
}

void free_scheduler(scheduler *s)
{
    free(s->free_pages);
    free(s->host_inputs);
}

/* Copies `count` elements to the start of the vector `buffer`, and returns a view of them. */
static rg_tensor upload_vector(device *d, const rg_tensor *buffer, const void *data, int64_t count)
{
    const rg_tensor source = rg_vector(data, buffer->dtype, count);
    const rg_tensor destination = rg_tensor_reshape(buffer, 1, &count);
    CALL(d, rg_copy, &destination, &source);
    return destination;
}

static int admit_requests(scheduler *s)
{
    int admitted_count = 0, token_count = s->running_count;
    while (s->waiting < s->waiting_end && s->running_count < s->max_batch &&
           token_count + s->waiting->length <= s->max_tokens) {
        request *r = s->waiting++;
        token_count += r->length;
        r->pages = allocate_zeroed(s->table_width, sizeof *r->pages);
        for (int i = 0; i < s->table_width; i++)
            r->pages[i] = i < count_pages(r) ? s->free_pages[--s->free_page_count] : -1;
        const rg_tensor row =
            rg_tensor_slice(&s->block_table, 0, s->running_count, s->running_count + 1);
        upload_vector(s->transformer.device, &row, r->pages, s->table_width);
        s->running[s->running_count++] = r;
        admitted_count++;
    }
    return admitted_count;
}

/* Uploads the tokens that are not yet cached. `lengths` is set to each request's token count. */
static packed_batch upload_batch(scheduler *s, rg_tensor *lengths)
{
    const int64_t n = s->running_count;
    const int64_t start = n + 1, last_rows = start + n, length = last_rows + n, tokens = length + n;
    int32_t *inputs = s->host_inputs, total = 0;
    inputs[0] = 0;
    for (int i = 0; i < n; i++) {
        request *r = s->running[i];
        inputs[start + i] = r->cached_length;
        while (r->cached_length < r->length)
            inputs[tokens + total++] = r->tokens[r->cached_length++];
        inputs[i + 1] = total;
        inputs[last_rows + i] = total - 1;
        inputs[length + i] = r->length;
    }
    const rg_tensor all = upload_vector(s->transformer.device, &s->inputs, inputs, tokens + total);
    *lengths = rg_tensor_slice(&all, 0, length, length + n);
    return (packed_batch){
        .tokens = rg_tensor_slice(&all, 0, tokens, tokens + total),
        .offsets = rg_tensor_slice(&all, 0, 0, n + 1),
        .start = rg_tensor_slice(&all, 0, start, start + n),
        .last_rows = rg_tensor_slice(&all, 0, last_rows, last_rows + n),
        .block_table = rg_tensor_slice(&s->block_table, 0, 0, n),
    };
}

/* Frees the pages of the finished requests, and removes their rows from the block table. */
static void drop_finished_requests(scheduler *s, const rg_tensor *block_table)
{
    bool keep[MAX_BATCH];
    const int previous_count = s->running_count;
    s->running_count = 0;
    for (int i = 0; i < previous_count; i++) {
        request *r = s->running[i];
        keep[i] = !r->is_finished;
        if (keep[i]) {
            s->running[s->running_count++] = r;
            continue;
        }
        for (int page = 0; page < count_pages(r); page++)
            s->free_pages[s->free_page_count++] = r->pages[page];
        free(r->pages);
    }
    if (s->running_count == previous_count)
        return;
    device *d = s->transformer.device;
    const rg_tensor mask = upload_vector(d, &s->keep_mask, keep, previous_count);
    const rg_tensor compacted = s->spare_block_table;
    CALL(d, rg_masked_select, &compacted, NULL, block_table, &mask);
    s->spare_block_table = s->block_table;
    s->block_table = compacted;
}

int run_step(scheduler *s)
{
    device *d = s->transformer.device;
    const int admitted_count = admit_requests(s);
    rg_tensor lengths;
    const packed_batch batch = upload_batch(s, &lengths);
    const rg_tensor logits = compute_logits(&s->transformer, &batch);

    /* A draw depends on the seed and the request's length, and not on the rest of the batch. */
    const rg_tensor seeds = rg_tensor_slice(&s->seed, 0, 0, s->running_count);
    const rg_tensor sampled = rg_tensor_slice(&s->sampled, 0, 0, s->running_count);
    CALL(d, rg_sample_tokens, &sampled, &logits, &seeds, &lengths, &s->sampling);

    int32_t tokens[MAX_BATCH] = {0};
    const rg_tensor host_tokens = rg_vector(tokens, RG_INT32, s->running_count);
    CALL(d, rg_copy, &host_tokens, &sampled);
    for (int i = 0; i < s->running_count; i++) {
        request *r = s->running[i];
        if (tokens[i] < 0)
            exit_with_error("the model's logits are all NaN or -inf");
        const bool is_end = tokens[i] == s->transformer.model->config.end_token;
        if (!is_end)
            r->tokens[r->length++] = tokens[i];
        r->is_finished = is_end || r->length == r->max_length;
    }
    drop_finished_requests(s, &batch.block_table);
    return admitted_count;
}
