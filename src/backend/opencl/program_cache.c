#include "config.h"

#include "backend/opencl/program_cache.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_BINARY_BYTES ((uint64_t)1 << 28)

/* A file is this header, then the key, then the binary. */
typedef struct {
    char magic[8];
    uint64_t key_bytes, binary_bytes, binary_checksum;
} file_header;

static const char magic[8] = "RAGGED1";

/* FNV-1a. */
static uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static const char *get_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int format_default_directory(char *directory, size_t size)
{
#if defined(_WIN32)
    const char *parent = get_variable("LOCALAPPDATA"), *suffix = "";
#elif defined(__APPLE__)
    const char *parent = get_variable("HOME"), *suffix = "/Library/Caches";
#else
    const char *xdg = get_variable("XDG_CACHE_HOME");
    const char *parent = xdg ? xdg : get_variable("HOME"), *suffix = xdg ? "" : "/.cache";
#endif
    return parent ? snprintf(directory, size, "%s%s/libragged", parent, suffix) : 0;
}

/* Creates the directory and its parents, and returns whether only this user can write to it. */
static bool create_private_directory(char *path)
{
    for (char *end = path + 1;; end++) {
        const char separator = *end;
        if (separator != '/' && separator != '\\' && separator != '\0')
            continue;
        *end = '\0';
#ifdef _WIN32
        mkdir(path);
#else
        mkdir(path, 0700);
#endif
        *end = separator;
        if (!separator)
            break;
    }
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
#ifdef _WIN32
    return true;
#else
    return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
#endif
}

void rg_open_program_cache(rg_program_cache *cache, const char *directory)
{
    directory = directory && *directory ? directory : get_variable("RAGGED_CACHE_DIR");
    const size_t size = sizeof cache->directory;
    const int length = directory ? snprintf(cache->directory, size, "%s", directory)
                                 : format_default_directory(cache->directory, size);
    if (length <= 0 || (size_t)length >= size || rg_text_is(rg_text_from(directory), "off") ||
        !create_private_directory(cache->directory))
        cache->directory[0] = '\0';
}

typedef struct {
    char text[sizeof(rg_program_cache) + 32];
} file_path;

static file_path make_path(const rg_program_cache *cache, const char *key, const char *suffix)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 "%s", cache->directory,
             hash_bytes(key, strlen(key)), suffix);
    return path;
}

static unsigned char *read_binary(FILE *file, const char *key, size_t *size)
{
    const size_t key_bytes = strlen(key);
    file_header header;
    if (fread(&header, sizeof header, 1, file) != 1 ||
        memcmp(header.magic, magic, sizeof magic) != 0 || header.key_bytes != key_bytes ||
        header.binary_bytes > MAX_BINARY_BYTES)
        return NULL;
    *size = (size_t)header.binary_bytes;
    unsigned char *contents = malloc(key_bytes + *size);
    if (contents && fread(contents, key_bytes + *size, 1, file) == 1 &&
        memcmp(contents, key, key_bytes) == 0 &&
        hash_bytes(contents + key_bytes, *size) == header.binary_checksum)
        return memmove(contents, contents + key_bytes, *size);
    free(contents);
    return NULL;
}

unsigned char *rg_load_cached_binary(const rg_program_cache *cache, const char *key, size_t *size)
{
    const file_path path = make_path(cache, key, ".bin");
    FILE *file = fopen(path.text, "rb");
    if (!file)
        return NULL;
    unsigned char *binary = read_binary(file, key, size);
    fclose(file);
    if (!binary) /* on Windows, rename does not replace it */
        remove(path.text);
    return binary;
}

void rg_save_cached_binary(const rg_program_cache *cache, const char *key,
                           const unsigned char *binary, size_t size)
{
    file_path temporary = make_path(cache, key, ".XXXXXX");
    const int descriptor = cache->directory[0] ? mkstemp(temporary.text) : -1;
    if (descriptor < 0)
        return;
    close(descriptor);
    file_header header = {"", strlen(key), size, hash_bytes(binary, size)};
    memcpy(header.magic, magic, sizeof magic);
    FILE *file = fopen(temporary.text, "wb");
    const bool is_written = file && fwrite(&header, sizeof header, 1, file) == 1 &&
                            fputs(key, file) >= 0 && fwrite(binary, size, 1, file) == 1;
    const bool is_closed = file && fclose(file) == 0;
    if (!is_written || !is_closed ||
        rename(temporary.text, make_path(cache, key, ".bin").text) != 0)
        remove(temporary.text);
}

void rg_remove_cached_binary(rg_program_cache *cache, const char *key)
{
    if (cache->directory[0] && remove(make_path(cache, key, ".bin").text) != 0 && errno != ENOENT)
        cache->directory[0] = '\0';
}
