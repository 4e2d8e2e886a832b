/* The command line of both pipeline programs. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <stdint.h>

typedef struct settings {
    const char *path;
    const char *device; /* NULL when the user named none */
    const char *rule;
    int64_t block, batch, dim, seed;
} settings;

/* Returns -1 to continue, or the exit status after --help or a usage error. `usage` is the part of
 * the help that is the program's own. */
int settings_parse(settings *s, int argc, char **argv, const char *usage);

#endif
