/* The CPUs that the process may use: its affinity mask, its cgroup quota and OMP_NUM_THREADS. */
#include "config.h"

#include "base/system.h"
#include "base/text.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>
#include <sched.h>

static cpu_set_t load_time_cpus;

__attribute__((constructor)) static void record_load_time_affinity(void)
{
    sched_getaffinity(0, sizeof load_time_cpus, &load_time_cpus);
}

/* dl_iterate_phdr callback: copies the path of the first OpenMP runtime into `path`. */
static int find_openmp_runtime(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    const char *name = info->dlpi_name;
    if (!name || !(strstr(name, "libgomp") || strstr(name, "libomp") || strstr(name, "libiomp")))
        return 0;
    snprintf(path, PATH_MAX, "%s", name);
    return 1;
}

/* With thread binding on, an OpenMP runtime pins the main thread, possibly before this library is
 * loaded. Its place list still holds the CPUs that the process started with. */
static void add_openmp_places(cpu_set_t *cpus)
{
    char path[PATH_MAX];
    if (!(getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
          getenv("KMP_AFFINITY")) ||
        !dl_iterate_phdr(find_openmp_runtime, path))
        return;
    void *runtime = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    int (*count_places)(void), (*count_place_cpus)(int);
    void (*get_place_cpus)(int, int *);
    if (rg_library_find(runtime, "omp_get_num_places", &count_places) &&
        rg_library_find(runtime, "omp_get_place_num_procs", &count_place_cpus) &&
        rg_library_find(runtime, "omp_get_place_proc_ids", &get_place_cpus)) {
        for (int place = count_places() - 1; place >= 0; place--) {
            int cpu_ids[CPU_SETSIZE];
            const int cpu_count = count_place_cpus(place);
            if (cpu_count > CPU_SETSIZE)
                continue;
            get_place_cpus(place, cpu_ids);
            for (int i = 0; i < cpu_count; i++)
                CPU_SET(cpu_ids[i], cpus);
        }
    }
    if (runtime)
        dlclose(runtime);
}

/* Linux has only per-thread masks. A mask of one CPU is treated as a pin of that thread, and a
 * wider one, such as a NUMA node's, as the application's limit for the process. */
static bool get_process_affinity(cpu_set_t *cpus)
{
    if (sched_getaffinity(0, sizeof *cpus, cpus) != 0)
        return false;
    if (CPU_COUNT(cpus) == 1)
        CPU_OR(cpus, cpus, &load_time_cpus);
    add_openmp_places(cpus);
    return true;
}

/* Field `field_index` of a one-line cgroup file; 0 if it is missing or not a number ("max"). */
static int64_t read_cgroup_field(const char *directory, const char *name, int field_index)
{
    char path[PATH_MAX + 64], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    rg_text rest = rg_text_from(fgets(line, sizeof line, file)), field = {"", 0};
    fclose(file);
    for (; field_index >= 0 && rest.at; field_index--)
        field = rg_text_cut(&rest, ' ');
    int64_t value = 0;
    return field_index < 0 && rg_text_integer(field, &value) ? value : 0;
}

static int64_t quota_cpu_count = INT_MAX;

/* Applies the quota of `group` and of each ancestor. A container may mount its own group as the
 * root, and then only the last directory exists. */
static void apply_cgroup_quotas(rg_text group, bool is_version_2)
{
    const char *mount_point = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s%.*s/", mount_point, group.length, group.at);
    for (char *separator; (separator = strrchr(directory + strlen(mount_point), '/'));) {
        *separator = '\0';
        const int64_t quota =
            read_cgroup_field(directory, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
        if (quota <= 0)
            continue;
        const int64_t period = read_cgroup_field(
            directory, is_version_2 ? "cpu.max" : "cpu.cfs_period_us", is_version_2);
        if (period > 0 && (quota - 1) / period < quota_cpu_count)
            quota_cpu_count = (quota - 1) / period + 1;
    }
}

/* Each line of /proc/self/cgroup is "id:controllers:path"; version 2 lists no controller. */
static void read_cpu_quota(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        rg_text group = rg_text_from(line), controllers = {NULL, 0};
        for (int i = 0; i < 2 && group.at; i++)
            controllers = rg_text_cut(&group, ':');
        const bool is_version_2 = controllers.length == 0;
        while (group.at && controllers.at)
            if (rg_text_is(rg_text_cut(&controllers, ','), "cpu") || is_version_2)
                apply_cgroup_quotas(group, is_version_2);
    }
    fclose(file);
}

static int64_t count_available_cpus(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_cpu_quota);
    cpu_set_t cpus;
    const int64_t count =
        get_process_affinity(&cpus) ? CPU_COUNT(&cpus) : sysconf(_SC_NPROCESSORS_ONLN);
    return count < quota_cpu_count ? count : quota_cpu_count;
}

void rg_reset_thread_affinity(void)
{
    cpu_set_t cpus;
    if (get_process_affinity(&cpus))
        sched_setaffinity(0, sizeof cpus, &cpus);
}

#else

static int64_t count_available_cpus(void)
{
#ifdef _WIN32
    return pthread_num_processors_np();
#else
    return sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

/* On these systems a new thread does not inherit its creator's affinity. */
void rg_reset_thread_affinity(void)
{
}

#endif

int rg_count_cpus(void)
{
    /* OMP_NUM_THREADS lists a count for each nesting level. As in OpenMP runtimes, an invalid
     * value is ignored. */
    rg_text levels = rg_text_from(getenv("OMP_NUM_THREADS"));
    int64_t count = count_available_cpus(), limit;
    if (rg_text_integer(rg_text_cut(&levels, ','), &limit) && limit > 0 && limit < count)
        count = limit;
    return count > 1 ? (int)count : 1;
}
