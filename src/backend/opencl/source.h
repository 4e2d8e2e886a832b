/* The text and the build options of a program. */
#ifndef RG_OPENCL_SOURCE_H
#define RG_OPENCL_SOURCE_H

#include "backend/backend.h"

typedef struct rg_embedded_file {
    const char *path;
    const unsigned char *text;
} rg_embedded_file;

/* The files of cl/, generated at build time. A NULL path ends the table. */
extern const rg_embedded_file rg_embedded_files[];

/* The file at `path` with each #include "..." expanded once and with no comments, since drivers
 * resolve and cache includes unreliably. The caller frees `*text`. */
rg_status rg_assemble_source(char **text, const char *path, rg_error *err);

typedef struct rg_build_options {
    char text[400];
} rg_build_options;

rg_build_options rg_format_build_options(const rg_kernel *kernel, const uint8_t *options,
                                         rg_build_target target);

#endif
