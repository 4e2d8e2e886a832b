#include "config.h"

#include "base/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <windows.h>
#define open_library(name) LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
#define find_symbol(library, name) (void *)GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define open_library(name) dlopen(name, RTLD_NOW | RTLD_LOCAL)
#define find_symbol(library, name) dlsym(library, name)
#endif

/* Appends why `name` has just failed to open. */
static void append_open_error(char *text, size_t capacity, const char *name)
{
    const size_t length = strlen(text);
#ifdef _WIN32
    snprintf(text + length, capacity - length, "%s: Windows error %lu; ", name, GetLastError());
#else
    const char *reason = dlerror();
    snprintf(text + length, capacity - length, "%s; ", reason ? reason : name);
#endif
}

void *rg_library_load(const char *description, const char *variable, const char *const *names,
                      rg_error *err)
{
#ifdef __GLIBC__
    const char *const override[] = {secure_getenv(variable), NULL}; /* unset under setuid */
#else
    const char *const override[] = {getenv(variable), NULL};
#endif
    const bool is_overridden = override[0] && override[0][0];
    char reasons[768] = "";
    for (names = is_overridden ? override : names; *names; names++) {
        void *library = open_library(*names);
        if (library)
            return library;
        append_open_error(reasons, sizeof reasons, *names);
    }
    rg_error_set(err, RG_ERROR_DEVICE, "cannot load %s: %s%s %s", description, reasons,
                 is_overridden ? "the path comes from" : "install it, or give its path in",
                 variable);
    return NULL;
}

int rg_library_find(void *library, const char *name, void *function)
{
    void *address = library ? find_symbol(library, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static int fork_count;

#ifndef _WIN32
static void count_fork(void)
{
    fork_count++;
}

__attribute__((constructor)) static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}
#endif

int rg_get_fork_count(void)
{
    return fork_count;
}

double rg_get_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
