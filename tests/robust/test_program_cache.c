/* The program cache on disk. Whatever is wrong with it costs a rebuild and nothing else. */
#define _XOPEN_SOURCE 700
#include "robust.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char directory[] = "program-cache-XXXXXX";

static glob_t list_files(void)
{
    char pattern[sizeof directory + 2];
    glob_t files = {0};
    snprintf(pattern, sizeof pattern, "%s/*", directory);
    glob(pattern, 0, NULL, &files);
    return files;
}

static size_t count_files(void)
{
    glob_t files = list_files();
    const size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

static void remove_directory(void)
{
    glob_t files = list_files();
    for (size_t i = 0; i < files.gl_pathc; i++)
        remove(files.gl_pathv[i]);
    globfree(&files);
    REQUIRE(rmdir(directory) == 0, "rmdir");
}

enum { PROGRAM_COUNT = 2 }; /* the probe and the scan */

/* Runs a scan in a new strict context, and returns how many binaries the driver was given. */
static long run_with_cache(const char *cache_directory)
{
    const long cached_programs = driver->cached_programs;
    rg_context_options options = make_context_options("opencl", true);
    options.cache_directory = cache_directory;
    rg_context *ctx;
    REQUIRE_OK(rg_context_create, &ctx, &options);
    int64_t actual[3] = {0};
    const rg_tensor lengths = rg_vector((int64_t[]){2, 3}, RG_INT64, 2),
                    offsets = rg_vector(actual, RG_INT64, 3);
    REQUIRE_OK(rg_offsets_from_lengths, ctx, &offsets, &lengths);
    REQUIRE(actual[1] == 2 && actual[2] == 5, "the offsets");
    rg_context_destroy(ctx);
    return driver->cached_programs - cached_programs;
}

static void fill_cache(void)
{
    REQUIRE(mkdtemp(directory), "mkdtemp");
    REQUIRE(run_with_cache(directory) == 0 && count_files() == PROGRAM_COUNT, "a cold cache");
}

static void require_rebuild_and_repair(const char *damage)
{
    REQUIRE(run_with_cache(directory) == 0, "%s files were loaded", damage);
    REQUIRE(run_with_cache(directory) == PROGRAM_COUNT, "%s files were not replaced", damage);
}

static void damaged_and_foreign_files_are_replaced(void)
{
    fill_cache();
    REQUIRE(run_with_cache(directory) == PROGRAM_COUNT, "a warm cache");
    glob_t files = list_files();
    char **paths = files.gl_pathv;
    struct stat status;
    for (int i = 0; i < PROGRAM_COUNT; i++)
        REQUIRE(stat(paths[i], &status) == 0 && truncate(paths[i], i * (status.st_size - 1)) == 0,
                "truncate");
    require_rebuild_and_repair("truncated");

    for (int i = 0; i < PROGRAM_COUNT; i++) {
        FILE *file = fopen(paths[i], "r+b");
        REQUIRE(file && fseek(file, -100, SEEK_END) == 0 && fputs("damage", file) >= 0 &&
                    fclose(file) == 0,
                "overwrite");
    }
    require_rebuild_and_repair("overwritten");

    char swap_path[sizeof directory + 8];
    snprintf(swap_path, sizeof swap_path, "%s/swap", directory);
    REQUIRE(rename(paths[0], swap_path) == 0 && rename(paths[1], paths[0]) == 0 &&
                rename(swap_path, paths[1]) == 0,
            "swap");
    require_rebuild_and_repair("swapped");
    globfree(&files);

    setenv("RAGGED_KERNELS", "gpu", true);
    REQUIRE(run_with_cache(directory) == 0, "binaries of other build options were loaded");
    remove_directory();
}

static void a_cached_program_that_is_wrong_is_rebuilt(void)
{
    fill_cache();
    driver->faults.first_wrong_program = driver->faults.last_wrong_program =
        driver->programs + PROGRAM_COUNT;
    const long programs = driver->programs;
    REQUIRE(run_with_cache(directory) == PROGRAM_COUNT &&
                driver->programs == programs + PROGRAM_COUNT + 1,
            "one rebuild");
    remove_directory();
}

static void a_wrong_program_is_not_saved(void)
{
    REQUIRE(mkdtemp(directory), "mkdtemp");
    setenv("RAGGED_CACHE_DIR", directory, true);
    driver->faults.first_wrong_program = 2;
    driver->faults.last_wrong_program = 1000;
    rg_context *ctx = open_context("opencl", false);
    REQUIRE_OK(select_odd, ctx, 100);
    REQUIRE(rg_context_stats(ctx).fallbacks == 1 && count_files() == 1, "only the probe is saved");
    rg_context_destroy(ctx);
    remove_directory();
}

static void unusable_directories_are_ignored(void)
{
    fill_cache();
    REQUIRE(run_with_cache(" Off") == 0 && access(" Off", F_OK) != 0, "the cache is off");
    REQUIRE(run_with_cache("/dev/null/cache") == 0, "a directory that cannot be created");
    REQUIRE(chmod(directory, 0777) == 0 && run_with_cache(directory) == 0,
            "others can write to it");
    REQUIRE(chmod(directory, 0500) == 0 && run_with_cache(directory) == PROGRAM_COUNT,
            "a read-only directory is still read");
    REQUIRE(chmod(directory, 0700) == 0, "chmod");
    remove_directory();
    /* No user, root included, can create a file here. */
    REQUIRE(run_with_cache("/proc/self") == 0 && run_with_cache("/proc/self") == 0,
            "nothing is saved");
}

static void fill_cache_and_exit(void)
{
    run_with_cache(directory);
}

static void two_processes_fill_one_cache(void)
{
    REQUIRE(mkdtemp(directory), "mkdtemp");
    const pid_t child = fork();
    run_in_child(fill_cache_and_exit);
    if (child == 0)
        exit(EXIT_SUCCESS);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0, "the other process");
    REQUIRE(count_files() == PROGRAM_COUNT && run_with_cache(directory) == PROGRAM_COUNT,
            "whole files, and no temporary one");
    remove_directory();
}

ISOLATED_MAIN(ON_OPENCL(damaged_and_foreign_files_are_replaced),
              ON_OPENCL(a_cached_program_that_is_wrong_is_rebuilt),
              ON_OPENCL(a_wrong_program_is_not_saved), ON_OPENCL(unusable_directories_are_ignored),
              ON_OPENCL(two_processes_fill_one_cache))
