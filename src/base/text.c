#include "base/text.h"

#include <limits.h>
#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

rg_text rg_text_trim(rg_text text)
{
    for (; text.length > 0 && is_space(text.at[0]); text.length--)
        text.at++;
    while (text.length > 0 && is_space(text.at[text.length - 1]))
        text.length--;
    return text;
}

rg_text rg_text_from(const char *string)
{
    if (!string)
        return (rg_text){"", 0};
    if (strncmp(string, "\xef\xbb\xbf", 3) == 0)
        string += 3;
    const size_t length = strlen(string);
    return rg_text_trim((rg_text){string, length < INT_MAX ? (int)length : INT_MAX});
}

rg_text rg_text_cut(rg_text *rest, char separator)
{
    const char *found = memchr(rest->at, separator, (size_t)rest->length);
    const rg_text field = {rest->at, found ? (int)(found - rest->at) : rest->length};
    *rest = found ? (rg_text){found + 1, rest->length - field.length - 1} : (rg_text){NULL, 0};
    return rg_text_trim(field);
}

static int to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool starts_with(const char *string, rg_text text)
{
    int i = 0;
    while (i < text.length && to_lower(string[i]) == to_lower(text.at[i]))
        i++;
    return i == text.length;
}

bool rg_text_is(rg_text text, const char *word)
{
    return starts_with(word, text) && word[text.length] == '\0';
}

bool rg_text_within(rg_text text, const char *string)
{
    while (*string && !starts_with(string, text))
        string++;
    return *string != '\0';
}

bool rg_text_integer(rg_text text, int64_t *value)
{
    const bool is_negative = text.length > 0 && text.at[0] == '-';
    const int first = is_negative || (text.length > 0 && text.at[0] == '+');
    int64_t magnitude = 0;
    for (int i = first; i < text.length; i++) {
        const int digit = text.at[i] - '0';
        if (digit < 0 || digit > 9)
            return false;
        magnitude = magnitude > (INT64_MAX - digit) / 10 ? INT64_MAX : magnitude * 10 + digit;
    }
    *value = is_negative ? -magnitude : magnitude;
    return text.length > first;
}
