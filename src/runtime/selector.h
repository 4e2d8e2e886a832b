/* The grammar that names devices. */
#ifndef RG_RUNTIME_SELECTOR_H
#define RG_RUNTIME_SELECTOR_H

#include "base/text.h"
#include <ragged/context.h>

#define RG_MAX_CHOICES 32

typedef enum {
    RG_CHOICE_AUTO,
    RG_CHOICE_HOST,
    RG_CHOICE_OPENCL,
    RG_CHOICE_GPU,
    RG_CHOICE_CPU,
    RG_CHOICE_NUMBER,
    RG_CHOICE_TEXT,
} rg_choice_kind;

typedef struct rg_choice {
    rg_choice_kind kind;
    int64_t number;
    rg_text text; /* points into the selector */
} rg_choice;

typedef struct rg_selector {
    int count;
    rg_choice choices[RG_MAX_CHOICES];
} rg_selector;

/* NULL and blank text are "auto". */
rg_status rg_selector_parse(rg_selector *selector, const char *text, rg_error *err);

/* Whether a choice takes OpenCL device `number`. */
bool rg_choice_matches(const rg_choice *choice, int number, const rg_device_info *device);

#endif
