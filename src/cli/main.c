/* The `ragged` tool: dispatches the command. */
#include <stdio.h>
#include <string.h>

#include "cli.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"devices", cli_run_devices, "list the devices, and say why one cannot be used"},
    {"check", cli_run_check, "run every operation on a device against plain C"},
    {"bench", cli_run_bench, "time operations beside the copy limit"},
    {"layout", cli_run_layout, "print or draw a layout, or evaluate the layout algebra"},
    {"seqlens", cli_run_seqlens, "decode a specification of sequence lengths"},
};

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: ragged COMMAND [OPTION]...\n"
                    "       ragged --help | --version\n"
                    "The tool of libragged: masks, padding and gather/scatter on any device.\n\n");
    for (size_t i = 0; i < CLI_COUNT(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fprintf(stream, "\n`ragged COMMAND --help` lists a command's options.\n");
}

static int run_command(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CLI_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return CLI_OK;
    }
    if (!strcmp(argv[1], "--version")) {
        printf("ragged %s\n", rg_version());
        return CLI_OK;
    }
    for (size_t i = 0; i < CLI_COUNT(commands); i++) {
        if (!strcmp(argv[1], commands[i].name)) {
            static char name[32];
            snprintf(name, sizeof name, "ragged %s", commands[i].name);
            argv[1] = name;
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    return cli_fail(CLI_USAGE, "\"%s\" is not a command; `ragged --help` lists them", argv[1]);
}

int main(int argc, char **argv)
{
    const int status = run_command(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail(CLI_FAILED, "cannot write to standard output");
    return status;
}
