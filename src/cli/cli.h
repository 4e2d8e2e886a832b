/* The commands of the `ragged` tool, and what they share. */
#ifndef RAGGED_CLI_H
#define RAGGED_CLI_H

#include <ragged/ragged.h>

#define CLI_COUNT(array) (sizeof(array) / sizeof *(array))
#define CLI_MAX_DEVICES 64

/* Exit statuses. */
enum { CLI_OK = 0, CLI_FAILED = 1, CLI_USAGE = 2 };

/* argv[0] is "ragged COMMAND", so that getopt_long's messages name both. Each command prints its
 * own --help and returns an exit status. */
int cli_run_bench(int argc, char **argv);
int cli_run_check(int argc, char **argv);
int cli_run_devices(int argc, char **argv);
int cli_run_layout(int argc, char **argv);
int cli_run_seqlens(int argc, char **argv);

#if defined(__MINGW32__) && !defined(__clang__)
#define CLI_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#elif defined(__GNUC__)
#define CLI_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define CLI_PRINTF(text, first)
#endif

/* Prints "ragged: MESSAGE" and a newline to standard error, and returns `status`. */
int cli_fail(int status, const char *format, ...) CLI_PRINTF(2, 3);

/* Reads `text` as an integer in [low, high], or prints a message that names `option`. */
bool cli_parse_integer(int64_t *value, const char *option, const char *text, int64_t low,
                       int64_t high);

/* Prints `text` to standard output as a JSON string, with its quotes. */
void cli_print_json_string(const char *text);

/* The host, then every OpenCL device; returns how many. */
int cli_list_devices(const rg_device_info **list);

/* Describes a device in a few lines. */
void cli_print_device(const rg_device_info *device);

/* A context that never falls back to plain C. */
rg_status cli_create_strict_context(rg_context **ctx, const char *selector, rg_error *err);

/* Whether `name` contains one of the `count` filters, in any letter case; true when there are none.
 */
bool cli_name_matches(const char *name, char *const *filters, int count);

/* The number of items in a comma-separated list. */
int64_t cli_count_list_items(const char *list);

/* Seconds on a monotonic clock. */
double cli_get_seconds(void);

#endif
