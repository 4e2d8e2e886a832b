/* Defines kernels whose speed does not matter, as one function of an element's index. The host and
 * CPU devices loop over a task's indices, and a GPU runs one work-item for each index.
 *
 * They are written as cl/cpu/kernel.h describes, but the body has `index` and `status` (a const
 * rg_kernel_status *) in place of `task`. status->is_first is true for index 0. */
#ifndef RG_CL_ELEMENT_KERNEL_H
#define RG_CL_ELEMENT_KERNEL_H

#include "cl/cpu/kernel.h"

#define RG_ELEMENT_FUNCTION(name, OPTION)                                                          \
    RG_INLINE void name##_element(const name##_params *params RG_UNUSED,                           \
                                  const rg_kernel_status *status RG_UNUSED,                        \
                                  const i64 index RG_UNUSED RG_OPTION_PARAMETER(OPTION)            \
                                      name##_buffers(RG_ARRAY_PARAMETER, RG_INTEGERS_PARAMETER))

#if RG_GPU_PROGRAM

#define RG_ELEMENT_LOOP(name, OPTION, values)                                                      \
    __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void name(                    \
        name##_buffers(RG_ARRAY_ENTRY, RG_INTEGERS_ENTRY) const name##_params given_params,        \
        RG_STATUS_PARAMETERS, const rg_grid grid)                                                  \
    {                                                                                              \
        name##_buffers(RG_ARRAY_BINDING, RG_INTEGERS_BINDING)                                      \
            RG_DECLARE_INDEXABLE(name##_params, params, given_params);                             \
        const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);              \
        const i64 index = (i64)get_global_id(0);                                                   \
        if (!status.is_skipped && index < grid.item_count)                                         \
            name##_element(params, &status,                                                        \
                           index name##_buffers(RG_ARRAY_ARGUMENT, RG_INTEGERS_ARGUMENT));         \
        rg_end_kernel(&status);                                                                    \
    }

#else

#define RG_ELEMENT_LOOP(name, OPTION, values)                                                      \
    RG_CPU_KERNEL(name, OPTION, values)                                                            \
    {                                                                                              \
        rg_kernel_status status = task->status;                                                    \
        const name##_params local_params = *params;                                                \
        for (i64 index = task->begin, end = task->end; index < end; index++) {                     \
            status.is_first = index == 0;                                                          \
            name##_element(&local_params, &status,                                                 \
                           index RG_OPTION_ARGUMENT(OPTION)                                        \
                               name##_buffers(RG_ARRAY_ARGUMENT, RG_INTEGERS_ARGUMENT));           \
        }                                                                                          \
    }

#endif

#define RG_ELEMENT_KERNEL(name, OPTION, values)                                                    \
    RG_ELEMENT_FUNCTION(name, OPTION);                                                             \
    RG_ELEMENT_LOOP(name, OPTION, values)                                                          \
    RG_ELEMENT_FUNCTION(name, OPTION)

#define RG_PLAIN_ELEMENT_KERNEL(name) RG_ELEMENT_KERNEL(name, NO_OPTION, 1U)

#endif
