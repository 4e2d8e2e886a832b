/* The oracle of test.sh: writes a small seeded model, and continues prompts greedily in plain C,
 * one token of one prompt at a time.
 *
 * Usage: reference MODEL_FILE NEW_TOKEN_COUNT TOKEN,TOKEN,... ... */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

enum { LAYERS = 2, HEADS = 4, WIDTH = 32, HEAD_WIDTH = WIDTH / HEADS };
enum { VOCABULARY_SIZE = 97, MAX_POSITIONS = 48, END_TOKEN = 58 };

/* Token 17 prints as " 17". */
static void write_seeded_model(model *m, const char *path)
{
    m->config = (model_config){MODEL_MAGIC,     LAYERS,        HEADS,    WIDTH,
                               VOCABULARY_SIZE, MAX_POSITIONS, END_TOKEN};
    compute_model_layout(m);
    m->parameters = allocate_zeroed(m->parameter_count, sizeof(float));
    uint32_t state = 1;
    for (int64_t i = 0; i < m->parameter_count; i++) {
        state = state * 1664525 + 1013904223;
        m->parameters[i] = (float)(state >> 16) / 65536 - 0.5F;
    }
    /* Layer norm weights near 1 make the output depend on the context more than on the biases. */
    for (int i = 0; i < WIDTH; i++) {
        m->parameters[m->final_norm.weight + i] += 1;
        for (int layer = 0; layer < LAYERS; layer++) {
            m->parameters[m->layers[layer][ATTENTION_NORM].weight + i] += 1;
            m->parameters[m->layers[layer][MLP_NORM].weight + i] += 1;
        }
    }
    FILE *file = fopen(path, "wb");
    if (!file)
        exit_with_error("cannot create %s", path);
    fwrite(&m->config, sizeof m->config, 1, file);
    fwrite(m->parameters, sizeof(float), (size_t)m->parameter_count, file);
    for (int32_t offset = 0; offset <= 3 * VOCABULARY_SIZE; offset += 3)
        fwrite(&offset, sizeof offset, 1, file);
    for (int token = 0; token < VOCABULARY_SIZE; token++)
        fprintf(file, "%3d", token);
    if (fclose(file) != 0)
        exit_with_error("cannot write %s", path);
}

static void normalize_row(double *out, const double *x, const model *m, const sublayer *s)
{
    double mean = 0, variance = 0;
    for (int i = 0; i < WIDTH; i++)
        mean += x[i] / WIDTH;
    for (int i = 0; i < WIDTH; i++)
        variance += (x[i] - mean) * (x[i] - mean) / WIDTH;
    for (int i = 0; i < WIDTH; i++)
        out[i] = (x[i] - mean) / sqrt(variance + 1e-5) * m->parameters[s->weight + i] +
                 m->parameters[s->bias + i];
}

static void add_projection(double *out, const double *x, const model *m, const sublayer *s)
{
    for (int64_t j = 0; j < s->output_width; j++) {
        out[j] += m->parameters[s->bias + j];
        for (int64_t i = 0; i < s->input_width; i++)
            out[j] += x[i] * m->parameters[s->weight + i * s->output_width + j];
    }
}

static void compute_attention(double *out, double (*qkv)[3 * WIDTH], int position)
{
    for (int i = 0; i < WIDTH; i++) {
        const int head_start = i / HEAD_WIDTH * HEAD_WIDTH;
        double total = 0, sum = 0;
        for (int p = 0; p <= position; p++) {
            double score = 0;
            for (int j = head_start; j < head_start + HEAD_WIDTH; j++)
                score += qkv[position][j] * qkv[p][WIDTH + j] / sqrt(HEAD_WIDTH);
            total += exp(score);
            sum += exp(score) * qkv[p][2 * WIDTH + i];
        }
        out[i] = sum / total;
    }
}

/* Call it for positions 0, 1, ... in order. */
static int predict_next_token(const model *m, int token, int position)
{
    static double qkv[LAYERS][MAX_POSITIONS][3 * WIDTH];
    double x[WIDTH], hidden[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        x[i] = m->parameters[m->token_embedding + (int64_t)token * WIDTH + i] +
               m->parameters[m->position_embedding + (int64_t)position * WIDTH + i];
    for (int layer = 0; layer < LAYERS; layer++) {
        const sublayer *s = m->layers[layer];
        double expanded[4 * WIDTH] = {0};
        for (int i = 0; i < 3 * WIDTH; i++)
            qkv[layer][position][i] = 0;
        normalize_row(hidden, x, m, &s[ATTENTION_NORM]);
        add_projection(qkv[layer][position], hidden, m, &s[QKV]);
        compute_attention(hidden, qkv[layer], position);
        add_projection(x, hidden, m, &s[ATTENTION_OUTPUT]);
        normalize_row(hidden, x, m, &s[MLP_NORM]);
        add_projection(expanded, hidden, m, &s[MLP_INPUT]);
        for (int i = 0; i < 4 * WIDTH; i++)
            expanded[i] *=
                (1 + tanh(sqrt(2 / acos(-1)) * (expanded[i] + 0.044715 * pow(expanded[i], 3)))) / 2;
        add_projection(x, expanded, m, &s[MLP_OUTPUT]);
    }
    normalize_row(hidden, x, m, &m->final_norm);
    int best_token = 0;
    double best_logit = -INFINITY;
    for (int candidate = 0; candidate < VOCABULARY_SIZE; candidate++) {
        double logit = 0;
        for (int i = 0; i < WIDTH; i++)
            logit += hidden[i] * m->parameters[m->token_embedding + (int64_t)candidate * WIDTH + i];
        if (logit > best_logit) {
            best_logit = logit;
            best_token = candidate;
        }
    }
    return best_token;
}

int main(int argc, char **argv)
{
    static model m;
    if (argc < 4)
        exit_with_error("usage: reference MODEL_FILE NEW_TOKEN_COUNT TOKEN,TOKEN,... ...");
    write_seeded_model(&m, argv[1]);
    for (int i = 3; i < argc; i++) {
        int32_t tokens[MAX_POSITIONS + 1];
        const int prompt_length = parse_prompt(tokens, &m.config, argv[i]);
        const long length = prompt_length + strtol(argv[2], NULL, 10);
        for (int position = 0; position < length && position < MAX_POSITIONS; position++) {
            if (position >= prompt_length && tokens[position] == END_TOKEN)
                break;
            printf("%3d", (int)tokens[position]);
            const int next_token = predict_next_token(&m, tokens[position], position);
            if (position + 1 >= prompt_length)
                tokens[position + 1] = next_token;
        }
        printf("\n\n");
    }
    free_model(&m);
    return 0;
}
