/* Locale-independent parsing of user input. */
#ifndef RG_BASE_TEXT_H
#define RG_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* A substring, which need not be NUL-terminated. */
typedef struct rg_text {
    const char *at;
    int length;
} rg_text;

/* For "%.*s"; long text is truncated, so that the rest of a message survives. */
#define RG_TEXT(text) ((text).length < 200 ? (text).length : 200), (text).at

/* Strips surrounding whitespace and a byte-order mark. NULL gives an empty string. */
rg_text rg_text_from(const char *string);

/* Removes what precedes the first `separator` from `rest`, and returns it trimmed. With
 * no separator left, `rest->at` becomes NULL. */
rg_text rg_text_cut(rg_text *rest, char separator);
rg_text rg_text_trim(rg_text text);

/* These two ignore the case of ASCII letters. */
bool rg_text_is(rg_text text, const char *word);
bool rg_text_within(rg_text text, const char *string);

/* Parses a decimal integer with an optional sign. A value outside int64's range saturates. */
bool rg_text_integer(rg_text text, int64_t *value);

#endif
