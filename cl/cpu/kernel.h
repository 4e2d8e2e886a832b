/* Defines CPU kernels. A .c file in cl/cpu is compiled as C for each instruction set, and is also
 * the source of one OpenCL program for CPU devices. All its kernels take the same build option.
 *
 *     #define scale_rows_buffers(ARRAY, INTEGERS) ARRAY(float, output) INTEGERS(lengths)
 *     RG_CPU_KERNEL(scale_rows, MODE, RG_FIRST_VALUES(3))
 *     {
 *         for (i64 i = task->begin; i < task->end; i++) ...
 *     }
 *
 * The body runs one task. It has `task`, `params` (a const scale_rows_params *), the constant MODE,
 * and its buffers by name: GLOBAL pointers and rg_integers, null for RG_NULL_ADDRESS. An option's
 * values are below 16. RG_PLAIN_CPU_KERNEL(name) has no option. */
#ifndef RG_CL_CPU_KERNEL_H
#define RG_CL_CPU_KERNEL_H

#include "cl/common/entry.h"
#include "cl/common/options.h"
#include "cl/cpu/host_entry.h"
#include "cl/cpu/write_combining.h"

#define RG_UNUSED __attribute__((unused))
#define RG_ARRAY_PARAMETER(Type, name) , GLOBAL Type *name RG_UNUSED
#define RG_INTEGERS_PARAMETER(name) , rg_integers name RG_UNUSED

#ifdef __OPENCL_C_VERSION__

/* The option is a macro that the build defines, and so is no parameter. */
#define RG_OPTION_PARAMETER(OPTION)
#define RG_OPTION_ARGUMENT(OPTION)

#define RG_ARRAY_ENTRY(Type, name) RG_BUFFER(Type, name),
#define RG_INTEGERS_ENTRY(name) RG_INTEGER_BUFFER(name),
#define RG_ARRAY_BINDING(Type, name) RG_BIND_OPTIONAL(name);
#define RG_INTEGERS_BINDING(name) RG_BIND_INTEGERS(name);

#else

#include "config.h"

#define RG_OPTION_PARAMETER(OPTION) , const int OPTION RG_UNUSED
#define RG_OPTION_ARGUMENT(OPTION) , OPTION

#endif

#define RG_ARRAY_ARGUMENT(Type, name) , name
#define RG_INTEGERS_ARGUMENT(name) , name

#define RG_TASK_FUNCTION(name, OPTION)                                                             \
    RG_INLINE void name##_task(const name##_params *params RG_UNUSED,                              \
                               const rg_task *task RG_OPTION_PARAMETER(OPTION)                     \
                                   name##_buffers(RG_ARRAY_PARAMETER, RG_INTEGERS_PARAMETER))

#ifdef __OPENCL_C_VERSION__

#if RG_NATIVE
#define RG_OPEN_WRITE_BUFFER(task)                                                                 \
    rg_write_combining_buffer write_buffer;                                                        \
    write_buffer.begin = write_buffer.end = 0;                                                     \
    (task).write_buffer = &write_buffer
#define RG_CLOSE_WRITE_BUFFER(task) rg_close_write_buffer((task).write_buffer)
#else
#define RG_OPEN_WRITE_BUFFER(task)
#define RG_CLOSE_WRITE_BUFFER(task)
#endif

/* One work-item runs one task. */
#define RG_DEFINE_ENTRY_POINTS(name, OPTION, values)                                               \
    __kernel void name(name##_buffers(RG_ARRAY_ENTRY, RG_INTEGERS_ENTRY)                           \
                           const name##_params given_params,                                       \
                       RG_STATUS_PARAMETERS, const rg_grid grid)                                   \
    {                                                                                              \
        name##_buffers(RG_ARRAY_BINDING, RG_INTEGERS_BINDING)                                      \
            RG_DECLARE_INDEXABLE(name##_params, params, given_params);                             \
        rg_task task;                                                                              \
        task.grid = &grid;                                                                         \
        task.status = rg_begin_kernel(status_buffer, &launch_info);                                \
        if (task.status.is_skipped)                                                                \
            return;                                                                                \
        RG_OPEN_WRITE_BUFFER(task);                                                                \
        rg_seek_task(&task, (i64)get_global_id(0));                                                \
        name##_task(params, &task name##_buffers(RG_ARRAY_ARGUMENT, RG_INTEGERS_ARGUMENT));        \
        RG_CLOSE_WRITE_BUFFER(task);                                                               \
        rg_end_kernel(&task.status);                                                               \
    }

#else

#ifndef RG_ISA_SUFFIX
#define RG_ISA_SUFFIX _baseline
#define RG_DEFINE_CODE(name, OPTION, values)                                                       \
    rg_host_function rg_host_##name##_avx2, rg_host_##name##_avx512;                               \
    _Static_assert(sizeof(name##_params) % 8 == 0, #name "_params must be padded to 8 bytes");     \
    const rg_cpu_code rg_cpu_code_##name = {{#OPTION, values},                                     \
                                            sizeof(name##_params),                                 \
                                            0 name##_buffers(RG_ARRAY_COUNT, RG_INTEGERS_COUNT),   \
                                            {RG_HOST_FUNCTIONS(name)}};
#else
#define RG_DEFINE_CODE(name, OPTION, values)
#endif

#ifdef RG_HAVE_X86
#define RG_HOST_FUNCTIONS(name)                                                                    \
    rg_host_##name##_baseline, rg_host_##name##_avx2, rg_host_##name##_avx512
#else
#define RG_HOST_FUNCTIONS(name) rg_host_##name##_baseline
#endif

#define RG_PASTE(a, b) RG_PASTE_EXPANDED(a, b)
#define RG_PASTE_EXPANDED(a, b) a##b
#define RG_ARRAY_COUNT(Type, name) +1
#define RG_INTEGERS_COUNT(name) +1
#define RG_ARRAY_INDEX(Type, name) name##_position,
#define RG_INTEGERS_INDEX(name) name##_position,
#define RG_ARRAY_ADDRESS(Type, name) , (Type *)(intptr_t)buffers[name##_position].offset
#define RG_INTEGERS_ADDRESS(name)                                                                  \
    , (rg_integers)                                                                                \
    {                                                                                              \
        (u8 *)(intptr_t)buffers[name##_position].offset, buffers[name##_position].is_int32         \
    }

/* clang-format off */
#define RG_EACH_OPTION_VALUE(DO, name, values)                                                     \
    DO(0, name, values) DO(1, name, values) DO(2, name, values) DO(3, name, values)                \
    DO(4, name, values) DO(5, name, values) DO(6, name, values) DO(7, name, values)                \
    DO(8, name, values) DO(9, name, values) DO(10, name, values) DO(11, name, values)              \
    DO(12, name, values) DO(13, name, values) DO(14, name, values) DO(15, name, values)
/* clang-format on */

/* A function for each value: in one large function, GCC no longer keeps loops in registers. */
#define RG_DEFINE_SPECIALIZATION(value, name, values)                                              \
    static __attribute__((noinline, unused)) void name##_##value(                                  \
        const void *restrict params, const rg_task *restrict task, const rg_address *buffers)      \
    {                                                                                              \
        enum { name##_buffers(RG_ARRAY_INDEX, RG_INTEGERS_INDEX) };                                \
        if ((values) >> (value)&1)                                                                 \
            name##_task(params, task,                                                              \
                        value name##_buffers(RG_ARRAY_ADDRESS, RG_INTEGERS_ADDRESS));              \
    }
#define RG_SPECIALIZATION_CASE(value, name, values)                                                \
    case value:                                                                                    \
        if ((values) >> (value)&1)                                                                 \
            name##_##value(params, task, buffers);                                                 \
        break;

#define RG_DEFINE_ENTRY_POINTS(name, OPTION, values)                                               \
    RG_EACH_OPTION_VALUE(RG_DEFINE_SPECIALIZATION, name, values)                                   \
    rg_host_function RG_PASTE(rg_host_##name, RG_ISA_SUFFIX);                                      \
    void RG_PASTE(rg_host_##name, RG_ISA_SUFFIX)(const void *restrict params,                      \
                                                 const rg_task *restrict task,                     \
                                                 const rg_address *buffers, int option)            \
    {                                                                                              \
        switch (option) {                                                                          \
            RG_EACH_OPTION_VALUE(RG_SPECIALIZATION_CASE, name, values)                             \
        default: break;                                                                            \
        }                                                                                          \
    }                                                                                              \
    RG_DEFINE_CODE(name, OPTION, values)

#endif

#define RG_CPU_KERNEL(name, OPTION, values)                                                        \
    RG_TASK_FUNCTION(name, OPTION);                                                                \
    RG_DEFINE_ENTRY_POINTS(name, OPTION, values)                                                   \
    RG_TASK_FUNCTION(name, OPTION)

#define RG_PLAIN_CPU_KERNEL(name) RG_CPU_KERNEL(name, NO_OPTION, 1U)

#endif
