#include "model.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void exit_with_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("generate: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *allocate_zeroed(int64_t count, int64_t size)
{
    void *memory = calloc((size_t)count + 1, (size_t)size);
    if (!memory)
        exit_with_error("cannot allocate %.0f bytes", (double)count * (double)size);
    return memory;
}

static sublayer append_sublayer(model *m, int64_t input_width, int64_t output_width)
{
    const int64_t weight = m->parameter_count, bias = weight + input_width * output_width;
    m->parameter_count = bias + output_width;
    return (sublayer){input_width, output_width, weight, bias};
}

void compute_model_layout(model *m)
{
    const int64_t d = m->config.width;
    const int64_t shapes[SUBLAYER_COUNT][2] = {{1, d}, {d, 3 * d}, {d, d},
                                               {1, d}, {d, 4 * d}, {4 * d, d}};
    m->token_embedding = 0;
    m->position_embedding = m->config.vocabulary_size * d;
    m->parameter_count = m->position_embedding + m->config.max_positions * d;
    for (int layer = 0; layer < m->config.layer_count; layer++)
        for (int i = 0; i < SUBLAYER_COUNT; i++)
            m->layers[layer][i] = append_sublayer(m, shapes[i][0], shapes[i][1]);
    m->final_norm = append_sublayer(m, 1, d);
}

static void *read_array(FILE *file, const char *path, int64_t count, int64_t size)
{
    void *data = allocate_zeroed(count, size);
    if (fread(data, (size_t)size, (size_t)count, file) != (size_t)count)
        exit_with_error("%s is truncated", path);
    return data;
}

void read_model(model *m, const char *path)
{
    enum { MAX_WIDTH = 1 << 16 };
    FILE *file = fopen(path, "rb");
    if (!file)
        exit_with_error("cannot open %s: %s", path, strerror(errno));
    const model_config *c = &m->config;
    if (fread(&m->config, sizeof *c, 1, file) != 1 || c->magic != MODEL_MAGIC ||
        c->layer_count < 1 || c->layer_count > MAX_LAYERS || c->head_count < 1 || c->width < 1 ||
        c->width > MAX_WIDTH || c->width % c->head_count != 0 || c->vocabulary_size < 1 ||
        c->max_positions < 1)
        exit_with_error("%s is not a model file from generate.py", path);
    compute_model_layout(m);
    m->parameters = read_array(file, path, m->parameter_count, sizeof(float));
    m->token_offsets = read_array(file, path, (int64_t)c->vocabulary_size + 1, sizeof(int32_t));
    for (int i = 0; i < c->vocabulary_size; i++)
        if (m->token_offsets[i] < 0 || m->token_offsets[i] > m->token_offsets[i + 1])
            exit_with_error("%s has an invalid offset for token %d", path, i);
    m->token_bytes = read_array(file, path, m->token_offsets[c->vocabulary_size], 1);
    fclose(file);
}

void free_model(model *m)
{
    free(m->parameters);
    free(m->token_offsets);
    free(m->token_bytes);
}

int parse_prompt(int32_t *tokens, const model_config *config, const char *text)
{
    int count = 0;
    for (const char *item = text;; count++) {
        char *end = NULL;
        const long token = strtol(item, &end, 10);
        if (end == item || (*end && *end != ',') || token < 0 || token >= config->vocabulary_size)
            exit_with_error("prompt \"%.60s\" must be comma-separated token ids below %d", text,
                            config->vocabulary_size);
        if (count + 1 >= config->max_positions)
            exit_with_error("a prompt has over %d tokens, the model's limit",
                            config->max_positions - 1);
        tokens[count] = (int32_t)token;
        if (!*end)
            return count + 1;
        item = end + 1;
    }
}
