#include "transformer.h"

#include <clblast_c.h>

void create_transformer(transformer *t, device *d, const model *m, int max_tokens, int max_batch,
                        int page_count)
{
    const int64_t width = m->config.width;
    *t = (transformer){.device = d, .model = m};
    t->parameters = create_tensor(d, RG_FLOAT32, m->parameter_count, 0);
    const rg_tensor parameters = rg_vector(m->parameters, RG_FLOAT32, m->parameter_count);
    CALL(d, rg_copy, &t->parameters, &parameters);
    for (int layer = 0; layer < m->config.layer_count; layer++)
        t->caches[layer] =
            create_tensor(d, RG_FLOAT32, (int64_t)page_count * PAGE_SIZE_IN_TOKENS, 2 * width);
    t->positions = create_tensor(d, RG_INT32, max_tokens, 0);
    t->slots = create_tensor(d, RG_INT32, max_tokens, 0);
    t->residual = create_tensor(d, RG_FLOAT32, max_tokens, width);
    t->normalized = create_tensor(d, RG_FLOAT32, max_tokens, width);
    t->update = create_tensor(d, RG_FLOAT32, max_tokens, width);
    t->qkv = create_tensor(d, RG_FLOAT32, max_tokens, 3 * width);
    t->expanded = create_tensor(d, RG_FLOAT32, max_tokens, 4 * width);
    t->last_hidden = create_tensor(d, RG_FLOAT32, max_batch, width);
    t->logits = create_tensor(d, RG_FLOAT32, max_batch, m->config.vocabulary_size);
}

/* out = x times the sublayer's weight, which with `is_transposed` is stored [output, input]. */
static void multiply_rows(transformer *t, const rg_tensor *out, const rg_tensor *x,
                          int64_t row_count, const sublayer *s, bool is_transposed)
{
    const size_t m = (size_t)row_count, n = (size_t)s->output_width, k = (size_t)s->input_width;
    check_cl_status(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                                 is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo, m, n, k,
                                 1, rg_opencl_memory(x), 0, k, rg_opencl_memory(&t->parameters),
                                 (size_t)s->weight, is_transposed ? k : n, 0, rg_opencl_memory(out),
                                 0, n, &t->device->queue, NULL),
                    "CLBlastSgemm");
}

/* out = normalized times the weight, plus the bias, and optionally GELU. */
static void project_normalized(transformer *t, const rg_tensor *out, int64_t token_count,
                               const sublayer *s, bool apply_gelu)
{
    multiply_rows(t, out, &t->normalized, token_count, s, false);
    enqueue_kernel(t->device, t->device->add_bias, s->output_width, token_count, 0,
                   (const rg_tensor *[]){out, &t->parameters, NULL},
                   (cl_long[]){s->bias, apply_gelu}, 2);
}

/* residual += update + update_bias; normalized = layer_norm(residual). */
static void add_and_normalize(transformer *t, int64_t token_count, int64_t update_bias,
                              const sublayer *norm)
{
    const int64_t group_size = t->model->config.width / t->model->config.head_count;
    enqueue_kernel(
        t->device, t->device->add_and_normalize, group_size, token_count, group_size,
        (const rg_tensor *[]){&t->normalized, &t->residual, &t->update, &t->parameters, NULL},
        (cl_long[]){update_bias, norm->weight, norm->bias}, 3);
}

/* Leaves the layer's output in `update`, without the bias of MLP_OUTPUT. */
static void run_layer(transformer *t, const packed_batch *batch, int layer, const rg_tensor *slots)
{
    device *d = t->device;
    const sublayer *s = t->model->layers[layer];
    const int64_t token_count = slots->shape[0], width = t->model->config.width;

    project_normalized(t, &t->qkv, token_count, &s[QKV], false);
    const rg_tensor qkv = rg_tensor_slice(&t->qkv, 0, 0, token_count);
    const rg_tensor keys_and_values = rg_tensor_slice(&qkv, 1, width, 3 * width);
    CALL(d, rg_scatter_rows, &t->caches[layer], slots, &keys_and_values, 1);
    enqueue_kernel(d, d->attend, width, token_count, width / t->model->config.head_count,
                   (const rg_tensor *[]){&t->normalized, &t->qkv, &t->caches[layer],
                                         &batch->offsets, &t->positions, &batch->block_table, NULL},
                   (cl_long[]){batch->block_table.shape[1]}, 1);
    multiply_rows(t, &t->update, &t->normalized, token_count, &s[ATTENTION_OUTPUT], false);

    add_and_normalize(t, token_count, s[ATTENTION_OUTPUT].bias, &s[MLP_NORM]);
    project_normalized(t, &t->expanded, token_count, &s[MLP_INPUT], true);
    multiply_rows(t, &t->update, &t->expanded, token_count, &s[MLP_OUTPUT], false);
}

/* out[:len(indices)] = table[indices], for the embedding table at `index` in the parameters. */
static void look_up_embeddings(transformer *t, const rg_tensor *out, int64_t index,
                               int64_t row_count, const rg_tensor *indices)
{
    const rg_tensor tail = rg_tensor_slice(&t->parameters, 0, index, t->model->parameter_count);
    const rg_tensor table =
        rg_tensor_reshape(&tail, 2, (int64_t[]){row_count, t->model->config.width});
    const rg_tensor rows = rg_tensor_slice(out, 0, 0, indices->shape[0]);
    CALL(t->device, rg_gather_rows, &rows, &table, indices, rg_int(0), 1);
}

rg_tensor compute_logits(transformer *t, const packed_batch *batch)
{
    device *d = t->device;
    const model *m = t->model;
    const int64_t token_count = batch->tokens.shape[0], batch_size = batch->start.shape[0];

    const rg_tensor positions = rg_tensor_slice(&t->positions, 0, 0, token_count);
    const rg_tensor slots = rg_tensor_slice(&t->slots, 0, 0, token_count);
    CALL(d, rg_position_ids_from, &positions, NULL, &batch->offsets, &batch->start);
    CALL(d, rg_map_slots, &slots, &batch->offsets, &batch->start, &batch->block_table,
         PAGE_SIZE_IN_TOKENS);
    look_up_embeddings(t, &t->residual, m->token_embedding, m->config.vocabulary_size,
                       &batch->tokens);
    look_up_embeddings(t, &t->update, m->position_embedding, m->config.max_positions, &positions);

    int64_t update_bias = -1;
    for (int layer = 0; layer < m->config.layer_count; layer++) {
        add_and_normalize(t, token_count, update_bias, &m->layers[layer][ATTENTION_NORM]);
        run_layer(t, batch, layer, &slots);
        update_bias = m->layers[layer][MLP_OUTPUT].bias;
    }
    add_and_normalize(t, token_count, update_bias, &m->final_norm);

    /* Only the last token of each sequence needs logits. */
    const rg_tensor last_hidden = rg_tensor_slice(&t->last_hidden, 0, 0, batch_size);
    CALL(d, rg_gather_rows, &last_hidden, &t->normalized, &batch->last_rows, rg_int(0), 1);
    const sublayer output = {m->config.width, m->config.vocabulary_size, m->token_embedding, -1};
    multiply_rows(t, &t->logits, &last_hidden, batch_size, &output, true);
    return rg_tensor_slice(&t->logits, 0, 0, batch_size);
}
