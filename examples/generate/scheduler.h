/* Continuous batching: at each step, waiting requests replace those that have finished, and their
 * prompts are packed beside the other requests' latest tokens. */
#ifndef GENERATE_SCHEDULER_H
#define GENERATE_SCHEDULER_H

#include "transformer.h"

enum { MAX_BATCH = 256 };

typedef struct request {
    int32_t *tokens; /* the prompt, then the generated tokens */
    int length, cached_length, max_length;
    int32_t *pages; /* while it runs: its row of the block table */
    bool is_finished;
} request;

typedef struct scheduler {
    transformer transformer;
    rg_sampling_options sampling;
    int max_batch, max_tokens, table_width;

    request *waiting, *waiting_end;
    request *running[MAX_BATCH];
    int running_count;
    int32_t *free_pages; /* a stack */
    int free_page_count;

    int32_t *host_inputs; /* a step's inputs, uploaded together */
    rg_tensor inputs, seed, sampled, keep_mask;
    rg_tensor block_table, spare_block_table; /* row i belongs to running[i] */
} scheduler;

void create_scheduler(scheduler *s, device *d, const model *m, request *requests, int request_count,
                      int max_batch, rg_sampling_options sampling, int64_t seed);
void free_scheduler(scheduler *s);

/* Appends a token to each running request. Waits once, to read the tokens. Returns the number of
 * requests that were admitted. */
int run_step(scheduler *s);

#endif
