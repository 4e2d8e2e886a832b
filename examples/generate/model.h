/* GPT-2's weights and vocabulary, read from the file that generate.py writes: the int32 fields of
 * model_config, the float32 parameters in the order below, vocabulary_size + 1 int32 offsets, and
 * the bytes of the tokens. */
#ifndef GENERATE_MODEL_H
#define GENERATE_MODEL_H

#include <stdint.h>

enum { MODEL_MAGIC = 0x32545047 /* "GPT2" */, MAX_LAYERS = 64 };

typedef struct model_config {
    int32_t magic, layer_count, head_count, width, vocabulary_size, max_positions, end_token;
} model_config;

/* Each layer has these in order, and each is a weight followed by its bias. */
enum { ATTENTION_NORM, QKV, ATTENTION_OUTPUT, MLP_NORM, MLP_INPUT, MLP_OUTPUT, SUBLAYER_COUNT };

/* A matrix is [input_width, output_width]; a layer norm has an input_width of 1. */
typedef struct sublayer {
    int64_t input_width, output_width;
    int64_t weight, bias; /* indices into `parameters` */
} sublayer;

typedef struct model {
    model_config config;
    float *parameters;
    int64_t parameter_count;
    int64_t token_embedding, position_embedding; /* indices into `parameters` */
    sublayer layers[MAX_LAYERS][SUBLAYER_COUNT], final_norm;
    int32_t *token_offsets;
    char *token_bytes;
} model;

/* Sets the indices of the parameters and their count from `m->config`. */
void compute_model_layout(model *m);
void read_model(model *m, const char *path);
void free_model(model *m);

/* The example ends at the first error, with a message and exit status 1. */
_Noreturn void exit_with_error(const char *format, ...);
void *allocate_zeroed(int64_t count, int64_t size);

/* Parses comma-separated token ids into `tokens`, which has max_positions elements. Returns their
 * number. */
int parse_prompt(int32_t *tokens, const model_config *config, const char *text);

#endif
