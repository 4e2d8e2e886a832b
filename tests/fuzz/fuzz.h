/* The entry point of a libFuzzer target whose input is text. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <ragged/ragged.h>
#include <stdlib.h>
#include <string.h>

#undef NDEBUG
#include <assert.h>

/* The target. It may change `text`. */
static void fuzz_text(char *text);

/* Whether a call succeeded. One that failed must have set a message. */
static inline bool check_status(rg_status status, const rg_error *err)
{
    assert(status == RG_OK || (err->status == status && err->message[0]));
    return status == RG_OK;
}

/* Removes the first line from `*text`. Past the last, lines are empty. */
static inline char *split_line(char **text)
{
    char *line = *text;
    *text += strcspn(line, "\n");
    if (**text)
        *(*text)++ = '\0';
    return line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1); /* no larger, so that reading past the end is caught */
    assert(text);
    memcpy(text, data, size);
    fuzz_text(text);
    free(text);
    return 0;
}

#endif
