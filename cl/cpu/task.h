/* A launch of a CPU kernel divides items x columns into tasks, and one thread runs each task. */
#ifndef RG_CL_TASK_H
#define RG_CL_TASK_H

#include "cl/common/device_error.h"

/* What the tasks of a launch share. */
typedef struct rg_grid {
    i64 item_count, items_per_task;
    i64 column_count, columns_per_task, column_task_count;
    i64 uses_streaming_stores; /* the result is too large to stay in the cache */
} rg_grid;

typedef struct rg_task {
    i64 index;      /* begin / items_per_task */
    i64 begin, end; /* items */
    i64 column_begin, column_end;
    const rg_grid *grid;
    struct rg_write_combining_buffer *write_buffer;
    rg_kernel_status status;
} rg_task;

RG_INLINE i64 rg_count_tasks(const rg_grid *grid)
{
    const bool fits_one_task = grid->item_count <= grid->items_per_task;
    return (fits_one_task ? 1 : rg_ceil_div(grid->item_count, grid->items_per_task)) *
           grid->column_task_count;
}

/* Sets the ranges of `task` to those of task `task_index` of its grid. */
RG_INLINE void rg_seek_task(rg_task *task, i64 task_index)
{
    const rg_grid *grid = task->grid;
    task->index = grid->column_task_count == 1 ? task_index : task_index / grid->column_task_count;
    task->begin = task->index * grid->items_per_task;
    task->end = task->begin + rg_min(grid->items_per_task, grid->item_count - task->begin);
    task->column_begin =
        (task_index - task->index * grid->column_task_count) * grid->columns_per_task;
    task->column_end = rg_min(task->column_begin + grid->columns_per_task, grid->column_count);
    task->status.is_first = task_index == 0;
}

#endif
