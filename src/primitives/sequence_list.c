#include "primitives/sequence_list.h"

#include "primitives/scan.h"
#include "primitives/segmented_copy_plan.h"
#include "primitives/select_ranges.h"
#include "primitives/strided_copy.h"

static void plan_list(rg_call *call, rg_copy_plan *plan, const rg_segmented_copy *copy,
                      const rg_tensor *source)
{
    rg_plan_copy_output(call, plan, copy, source, 1);
    plan->params.is_list = true;
    plan->params.range_step = 2;
}

/* Sets `*start` to the start of the list range at `address`, and adds its buffer to the sources if
 * it is new. Returns false if the plan has no capacity for it. Host memory is all one buffer. */
static bool add_source(rg_copy_plan *plan, int *source_count, rg_address address, int64_t *start)
{
    int index = 0;
    while (index < *source_count && plan->sources[index].binding != address.binding)
        index++;
    if (index == RG_MAX_SOURCE_BUFFERS)
        return false;
    if (index == *source_count)
        plan->sources[(*source_count)++] = address;
    *start = (address.offset - plan->sources[index].offset) * RG_LIST_START_SCALE + index;
    return true;
}

static bool is_uploaded(const rg_call *call, const rg_tensor *sequence)
{
    return call->phase == RG_CALL_ON_DEVICE && !rg_tensor_on_device(sequence) &&
           rg_tensor_is_contiguous(sequence);
}

/* Gathers the contiguous host sequences of a device call, so that they take one transfer. */
static rg_address upload_sequences(rg_call *call, const rg_tensor *sequences, int64_t count)
{
    int64_t byte_count = 0;
    for (int64_t i = 0; call->phase == RG_CALL_ON_DEVICE && i < count; i++)
        byte_count += is_uploaded(call, &sequences[i]) ? rg_row_bytes(&sequences[i], 0) : 0;
    rg_address address = RG_NULL_ADDRESS;
    u8 *table = byte_count > 0 ? rg_allocate_table(call, &address, byte_count) : NULL;
    for (int64_t i = 0; table && i < count; i++) {
        const rg_tensor *sequence = &sequences[i];
        const size_t size = is_uploaded(call, sequence) ? (size_t)rg_row_bytes(sequence, 0) : 0;
        if (size > 0)
            memcpy(table, (const u8 *)sequence->data + sequence->offset, size);
        table += size;
    }
    return address;
}

/* Launches the next `segment_count` segments, of `row_count` rows, and advances the plan past them.
 */
static void launch_segments(rg_call *call, rg_copy_plan *plan, int64_t segment_count,
                            int64_t row_count)
{
    plan->params.segment_count = segment_count;
    plan->params.capacity = row_count;
    rg_launch_copy_plan(call, plan);
    plan->params.first_segment += segment_count;
    plan->output = rg_advance_address(plan->output, row_count * plan->params.row_bytes);
    plan->ranges = rg_advance_address(plan->ranges, 16 * segment_count);
    if (plan->params.is_packed)
        plan->offsets =
            rg_advance_address(plan->offsets, (plan->offsets.is_int32 ? 4 : 8) * segment_count);
}

void rg_copy_sequence_list(rg_call *call, const rg_segmented_copy *copy, const rg_tensor *sequences)
{
    const int64_t count = copy->segment_count;
    if (count == 0 || !copy->out || rg_row_elements(copy->out, 0) == 0)
        return;
    rg_copy_plan plan;
    plan_list(call, &plan, copy, sequences);
    int64_t *ranges = rg_allocate_table(call, &plan.ranges, 16 * count);
    rg_address upload = upload_sequences(call, sequences, count);
    int source_count = 0;
    int64_t row_count = 0;
    for (int64_t i = 0; ranges && i < count; i++) {
        const rg_tensor *sequence = &sequences[i];
        int64_t start = 0;
        if (sequence->shape[0] > 0) {
            rg_address address = upload;
            if (is_uploaded(call, sequence))
                upload = rg_advance_address(upload, rg_row_bytes(sequence, 0));
            else
                address = rg_bind_input(call, sequence);
            if (!add_source(&plan, &source_count, address, &start)) {
                launch_segments(call, &plan, i - plan.params.first_segment, row_count);
                source_count = 0;
                row_count = 0;
                add_source(&plan, &source_count, address, &start);
            }
        }
        ranges[2 * i] = start;
        ranges[2 * i + 1] = start + sequence->shape[0];
        row_count += copy->is_packed ? sequence->shape[0] : plan.params.width;
    }
    launch_segments(call, &plan, count - plan.params.first_segment, row_count);
}

/* Each part's sequence is a segment of its own, so one launch copies them all. */
void rg_join_segments(rg_call *call, const rg_segmented_copy *copy, const rg_tensor *out_offsets,
                      const rg_sequence_part *parts, int64_t part_count)
{
    const int64_t segment_count = copy->segment_count * part_count;
    const rg_address lengths = rg_allocate_scratch(call, 8 * segment_count);
    rg_copy_plan plan;
    plan_list(call, &plan, copy, parts[0].values);
    plan.params.segment_count = segment_count;
    plan.params.part_count = part_count;
    plan.ranges = rg_allocate_scratch(call, 16 * segment_count);
    plan.offsets = rg_allocate_integers(
        call, segment_count + 1, out_offsets && out_offsets->dtype == RG_INT32 ? 0 : INT64_MAX);

    int source_count = 0;
    const bool reads_values = plan.params.capacity > 0 && plan.params.row_bytes > 0;
    /* Parts that may be in more buffers than a launch takes are first copied into one. */
    const bool is_staged =
        reads_values && call->phase == RG_CALL_ON_DEVICE && part_count > RG_MAX_SOURCE_BUFFERS;
    int64_t staged_bytes = 0;
    for (int64_t p = 0; is_staged && p < part_count; p++)
        staged_bytes = rg_min(staged_bytes + rg_row_bytes(parts[p].values, 0), RG_MAX_BYTES);
    rg_address staging = is_staged ? rg_allocate_scratch(call, staged_bytes) : RG_NULL_ADDRESS;
    for (int64_t p = 0; p < part_count && call->status == RG_OK; p++) {
        const rg_tensor *values = parts[p].values;
        rg_range_selection selection = {copy->segment_count, parts[p].offsets,   "parts.offsets",
                                        values->shape[0],    .step = part_count, .first = p};
        if (reads_values && values->shape[0] > 0) {
            const rg_address address = is_staged ? staging : rg_bind_input(call, values);
            if (is_staged) {
                rg_copy_strided(call, values, staging, NULL,
                                rg_bind_view(call, values, RG_BIND_READ), values->strides);
                staging = rg_advance_address(staging, rg_row_bytes(values, 0));
            }
            add_source(&plan, &source_count, address, &selection.base);
            selection.scale = RG_LIST_START_SCALE * plan.params.row_stride;
        }
        rg_select_ranges(call, plan.ranges, lengths, &selection);
    }
    rg_prefix_sum(call, plan.offsets, lengths, segment_count, "out_offsets");
    if (out_offsets)
        rg_copy_strided(call, out_offsets, rg_bind_view(call, out_offsets, RG_BIND_WRITE),
                        out_offsets->strides, plan.offsets, &part_count);
    rg_launch_copy_plan(call, &plan);
}
