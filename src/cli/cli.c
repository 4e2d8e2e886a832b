#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

int cli_fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("ragged: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

bool cli_parse_integer(int64_t *value, const char *option, const char *text, int64_t low,
                       int64_t high)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    const bool is_number = end != text && errno == 0;
    while (isspace((unsigned char)*end))
        end++;
    if (is_number && !*end && *value >= low && *value <= high)
        return true;
    cli_fail(CLI_USAGE, "%s is \"%s\"; it must be an integer from %" PRId64 " to %" PRId64, option,
             text, low, high);
    return false;
}

void cli_print_json_string(const char *text)
{
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '"' || *c == '\\')
            printf("\\%c", *c);
        else if (*c < ' ')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    putchar('"');
}

int cli_list_devices(const rg_device_info **list)
{
    static rg_device_info devices[CLI_MAX_DEVICES];
    const int count = rg_devices(devices, CLI_MAX_DEVICES);
    *list = devices;
    return count < CLI_MAX_DEVICES ? count : CLI_MAX_DEVICES;
}

rg_status cli_create_strict_context(rg_context **ctx, const char *selector, rg_error *err)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = selector;
    options.strict = true;
    return rg_context_create(ctx, &options, err);
}

bool cli_name_matches(const char *name, char *const *filters, int count)
{
    for (int i = 0; i < count; i++)
        for (const char *suffix = name; *suffix; suffix++)
            if (strncasecmp(suffix, filters[i], strlen(filters[i])) == 0)
                return true;
    return count == 0;
}

int64_t cli_count_list_items(const char *list)
{
    int64_t count = 1;
    for (; *list; list++)
        count += *list == ',';
    return count;
}

double cli_get_seconds(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}
