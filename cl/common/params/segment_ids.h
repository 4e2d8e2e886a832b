/* Parameters and element functions of the kernels that convert among offsets, lengths and ids. */
#ifndef RG_CL_PARAMS_SEGMENT_IDS_H
#define RG_CL_PARAMS_SEGMENT_IDS_H

#include "cl/common/segments.h"

/* What element p of segment s receives. */
enum rg_id_kind {
    RG_IDS_SEGMENT,  /* s */
    RG_IDS_POSITION, /* starts[s] + p */
    RG_IDS_SLOT,     /* that position, mapped through row s of a table of pages */
    RG_IDS_REPEATED, /* values[s] */
};

enum { RG_IDS_ARGUMENT_OUT, RG_IDS_ARGUMENT_OFFSETS, RG_IDS_ARGUMENT_START, RG_IDS_ARGUMENT_TABLE };
/* Each is about sequence `position`. */
enum {
    RG_IDS_ERROR_START =
        RG_DEVICE_ERROR_CUSTOM, /* from start `value`, its positions exceed `limit` */
    RG_IDS_ERROR_POSITION,      /* position `value` is not below `limit` */
    RG_IDS_ERROR_PAGE,          /* page `value` has slots above `limit` */
};

typedef struct {
    i64 segment_count;
    i64 capacity;        /* output elements; -1 to write the count alone */
    i64 unchecked_count; /* offsets that a GPU kernel checks */
    i64 start_stride;    /* 0 if all segments have one start */
    i64 value_stride;    /* in bytes */
    i64 table_width, position_limit, max_page;
    rg_divisor_64 page_size;
    i32 kind, element_size;
} rg_segment_ids_params;

/* Output elements up to `end` that start with `first` and rise by `slope`, which is 0 or 1. */
typedef struct rg_ramp {
    i64 end;
    u64 first, slope;
} rg_ramp;

typedef struct rg_id_inputs {
    rg_integers offsets, starts, table;
    const GLOBAL u8 *values;
    rg_range batch; /* the first offset to the last */
} rg_id_inputs;

/* Writes the count, and returns how many elements belong to segments and fit the output. */
RG_INLINE i64 rg_begin_ids(const rg_segment_ids_params *params, const rg_kernel_status *status,
                           rg_id_inputs *inputs, rg_integers count)
{
    inputs->batch = rg_load_batch_range(inputs->offsets, params->segment_count);
    const i64 total = inputs->batch.end - inputs->batch.begin;
    return rg_write_count(status, count, total, params->capacity) ? total : 0;
}

RG_INLINE void rg_map_ramp_to_slots(rg_ramp *ramp, const rg_segment_ids_params *params,
                                    const rg_kernel_status *status, rg_integers table, i64 segment,
                                    i64 index, i64 max_id)
{
    const i64 position = (i64)ramp->first, page_size = (i64)params->page_size.value;
    ramp->first = ~(u64)0;
    ramp->slope = 0;
    if ((u64)position >= (u64)params->position_limit) {
        rg_report_argument_error(status, RG_IDS_ARGUMENT_TABLE, RG_IDS_ERROR_POSITION, segment,
                                 position, params->position_limit, 0);
        return;
    }
    const i64 column = rg_divide_index(position, params->page_size);
    const i64 page = rg_load_integer(table, segment * params->table_width + column);
    const i64 page_offset = position - column * page_size;
    const i64 length = rg_min(ramp->end - index, page_size - page_offset);
    const u64 slot = (u64)page * (u64)page_size + (u64)page_offset;
    ramp->end = index + length;
    if (page > params->max_page || (page >= 0 && slot + (u64)length - 1 > (u64)max_id)) {
        rg_report_argument_error(status, RG_IDS_ARGUMENT_TABLE, RG_IDS_ERROR_PAGE, segment, page,
                                 max_id, 0);
    } else if (page >= 0) {
        ramp->first = slot;
        ramp->slope = 1;
    }
}

/* The ramp that starts at output element `index`, in `segment`. An id that does not fit is an
 * error.
 */
RG_INLINE rg_ramp rg_get_ramp(const rg_segment_ids_params *params, int kind, int element_size,
                              const rg_kernel_status *status, const rg_id_inputs *inputs,
                              i64 segment, i64 index)
{
    const rg_range range = rg_load_bounded_range(inputs->offsets, segment, RG_I64_MAX);
    const i64 max_id = element_size == 4 ? RG_I32_MAX : RG_I64_MAX;
    rg_ramp ramp = {range.end - inputs->batch.begin, (u64)segment, 0};
    if (ramp.end <= index) {
        /* The segment is empty, or its offsets are invalid and are reported for themselves. */
    } else if (kind == RG_IDS_REPEATED) {
        ramp.first = rg_load(inputs->values + segment * params->value_stride, 0, element_size);
    } else if (kind == RG_IDS_SEGMENT) {
        if (segment > max_id)
            rg_report_error(status, RG_DEVICE_ERROR_INT32_RANGE, 0, segment, max_id, 0);
    } else {
        const i64 start = inputs->starts.data
                              ? rg_load_integer(inputs->starts, segment * params->start_stride)
                              : 0;
        const i64 last = range.end - range.begin - 1;
        ramp.first = (u64)start + (u64)(index + inputs->batch.begin - range.begin);
        ramp.slope = 1;
        if (kind == RG_IDS_SLOT)
            rg_map_ramp_to_slots(&ramp, params, status, inputs->table, segment, index, max_id);
        else if (start < -max_id - 1 || start > max_id - last)
            rg_report_error(status, RG_IDS_ERROR_START, segment, start, max_id, last + 1);
    }
    return ramp;
}

typedef struct {
    i64 segment_count;
    i64 id_count; /* for find_id_offsets */
} rg_offsets_params;

#endif
