/* Prints a line for each kernel that has an OpenCL program:
 *
 *     NAME cpu|gpu|element SOURCE streaming|general [OPTION=VALUE,VALUE...]...
 *
 * compile-kernels.sh defines RG_EACH_DESCRIPTOR from the static library's symbol table. */
#include "backend/kernel.h"

#include <stdio.h>

#ifndef RG_EACH_DESCRIPTOR
#define RG_EACH_DESCRIPTOR(APPLY) APPLY(rg_gpu_kernel_scan_lengths)
#endif

static void print_kernel(const rg_kernel *kernel)
{
    static const char *const kinds[] = {
        [RG_KERNEL_CPU] = "cpu", [RG_KERNEL_GPU] = "gpu", [RG_KERNEL_ELEMENT] = "element"};
    if (!kernel->source)
        return;
    printf("%s %s %s %s", kernel->name, kinds[kernel->kind], kernel->source,
           kernel->flags & RG_KERNEL_STREAMING ? "streaming" : "general");
    for (int i = 0; i < RG_MAX_OPTIONS && rg_get_build_option(kernel, i).name; i++) {
        const rg_build_option option = rg_get_build_option(kernel, i);
        printf(" %s", option.name);
        for (int value = 0, separator = '='; value < 32; value++) {
            if (option.values >> value & 1) {
                printf("%c%d", separator, value);
                separator = ',';
            }
        }
    }
    putchar('\n');
}

#define DECLARE_DESCRIPTOR(symbol) extern const rg_kernel symbol;
#define PRINT_DESCRIPTOR(symbol) print_kernel(&symbol);

RG_EACH_DESCRIPTOR(DECLARE_DESCRIPTOR)

int main(void)
{
    RG_EACH_DESCRIPTOR(PRINT_DESCRIPTOR)
    return fflush(stdout) != 0;
}
