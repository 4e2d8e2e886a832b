/* Command lines whose positional arguments may be negative numbers, such as "seqlens 3,4 -1". */
#ifndef RAGGED_CLI_POSITIONALS_H
#define RAGGED_CLI_POSITIONALS_H

#include <getopt.h>
#include <stddef.h>

enum { CLI_MAX_POSITIONALS = 4 };

typedef struct cli_positionals {
    int count; /* may exceed CLI_MAX_POSITIONALS */
    const char *values[CLI_MAX_POSITIONALS];
} cli_positionals;

/* Makes getopt_long report positional arguments in order, and a negative number as an option that
 * takes the rest of its argument. */
#define CLI_WITH_POSITIONALS(short_options) "-" short_options "0::1::2::3::4::5::6::7::8::9::"

static inline void cli_add_positional(cli_positionals *positionals, const char *value)
{
    if (positionals->count++ < CLI_MAX_POSITIONALS)
        positionals->values[positionals->count - 1] = value;
}

/* As getopt_long, and collects the positional arguments. */
static inline int cli_get_option(cli_positionals *positionals, int argc, char **argv,
                                 const char *short_options, const struct option *options)
{
    int option;
    while ((option = getopt_long(argc, argv, short_options, options, NULL)) == 1 ||
           (option >= '0' && option <= '9'))
        cli_add_positional(positionals, argv[optind - 1]);
    while (option == -1 && optind < argc)
        cli_add_positional(positionals, argv[optind++]);
    return option;
}

#endif
