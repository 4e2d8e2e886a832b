/* Operating system services: shared libraries, forks, CPUs and the clock. */
#ifndef RG_BASE_SYSTEM_H
#define RG_BASE_SYSTEM_H

#include "base/error.h"

/* Opens the first shared library that loads from the NULL-terminated `names`, or only the path in
 * the environment variable `variable` if that is set. The library is never closed. On failure it
 * returns NULL, and `err` has RG_ERROR_DEVICE and the system's reason for each path. */
void *rg_library_load(const char *description, const char *variable, const char *const *names,
                      rg_error *err);

/* Stores the address of symbol `name` in the function pointer at `function`, and returns whether
 * the symbol exists. `library` may be NULL. */
int rg_library_find(void *library, const char *name, void *function);

/* The number of forks between the process that loaded the library and this one. */
int rg_get_fork_count(void);

/* The default thread count: the number of CPUs in the process's affinity mask, limited by the
 * cgroup CPU quota and by OMP_NUM_THREADS. Pinning the calling thread does not reduce it. */
int rg_count_cpus(void);

/* Gives the calling thread the process's affinity mask, in place of a pin that it inherited. */
void rg_reset_thread_affinity(void);

/* Monotonic time. */
double rg_get_seconds(void);

#endif
