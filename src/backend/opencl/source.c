#include "backend/opencl/source.h"

#include <stdlib.h>

#define MAX_INCLUDED_FILES 64

typedef struct {
    char *output; /* NULL while the length is measured */
    size_t length;
    int included_count;
    const rg_embedded_file *included[MAX_INCLUDED_FILES];
} assembly;

static const char *skip_past(const char *text, const char *terminator)
{
    const char *found = strstr(text, terminator);
    return found ? found + strlen(terminator) : text + strlen(text);
}

static rg_status append_file(assembly *state, const char *path, size_t path_length, rg_error *err)
{
    static const char directive[] = "#include \"";
    const rg_embedded_file *file = rg_embedded_files;
    while (file->path && (strncmp(file->path, path, path_length) != 0 || file->path[path_length]))
        file++;
    if (!file->path) /* only C includes files from outside cl/, such as config.h */
        return state->included_count > 0
                   ? RG_OK
                   : rg_fail(err, RG_ERROR_DEVICE, "%s is not an embedded source", path);
    for (int i = 0; i < state->included_count; i++) {
        if (state->included[i] == file)
            return RG_OK;
    }
    if (state->included_count == MAX_INCLUDED_FILES)
        return rg_fail(err, RG_ERROR_DEVICE, "a program includes over %d files",
                       MAX_INCLUDED_FILES);
    state->included[state->included_count++] = file;

    for (const char *text = (const char *)file->text; *text;) {
        if (text[0] == '/' && text[1] == '*') {
            text = skip_past(text + 2, "*/");
        } else if (*text == '#' && strncmp(text, directive, sizeof directive - 1) == 0) {
            text += sizeof directive - 1;
            RG_TRY(append_file(state, text, strcspn(text, "\""), err));
            text = skip_past(text, "\"");
        } else {
            /* Consecutive spaces become one, and a CRLF checkout gives LF. */
            const bool is_redundant = *text == '\r' || (*text == ' ' && text[1] == ' ');
            if (state->output && !is_redundant)
                state->output[state->length] = *text;
            state->length += !is_redundant;
            text++;
        }
    }
    return RG_OK;
}

rg_status rg_assemble_source(char **text, const char *path, rg_error *err)
{
    assembly state = {0};
    RG_TRY(append_file(&state, path, strlen(path), err));
    *text = calloc(state.length + 1, 1);
    if (!*text)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for the source of %s", path);
    state = (assembly){.output = *text};
    return append_file(&state, path, strlen(path), err);
}

rg_build_options rg_format_build_options(const rg_kernel *kernel, const uint8_t *options,
                                         rg_build_target target)
{
    rg_build_options result;
    const bool is_gpu_program = kernel->kind != RG_KERNEL_CPU && target.group_size > 0;
    snprintf(result.text, sizeof result.text,
             "-cl-std=CL1.2 -DRG_GPU_PROGRAM=%d -DGROUP_SIZE=%d -DRG_FP64=%d -DRG_LOOPS_LIMITED=%d "
             "-DRG_EXACT_DIVIDE=%s",
             is_gpu_program, (int)rg_get_group_size(kernel, target), target.has_fp64,
             target.limits_loops,
             target.has_exact_divide ? "1 -cl-fp32-correctly-rounded-divide-sqrt" : "0");
    for (int i = 0; i < RG_MAX_OPTIONS && rg_get_build_option(kernel, i).name; i++) {
        const size_t length = strlen(result.text);
        snprintf(result.text + length, sizeof result.text - length, " -D%s=%d",
                 rg_get_build_option(kernel, i).name, options[i]);
    }
    return result;
}
