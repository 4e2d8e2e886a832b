#include "ops/blocks/result_list.h"

#include "base/device_error.h"

rg_result_list rg_begin_results(rg_call *call, const rg_tensor *out, const char *name)
{
    const rg_address address = rg_bind_partial_output(call, out);
    const rg_integers integers = rg_get_host_integers(call, address);
    return (rg_result_list){
        call, name, address, integers, integers.data ? rg_row_elements(out, 0) : 0, 0, 0};
}

static void report_error(rg_call *call, const char *name, u32 kind, int64_t value, int64_t limit)
{
    const rg_device_error error = {.kind = kind, .value = value, .limit = limit};
    if (call->status == RG_OK)
        call->status = rg_describe_device_error(&error, name, call->err);
}

static void write_count(rg_result_list *results, const rg_tensor *out, const rg_tensor *count,
                        int64_t row_count, int extra_row_count)
{
    const rg_integers count_output =
        rg_get_host_integers(results->call, rg_bind_output(results->call, count));
    if (count_output.data && count_output.is_int32 && row_count > INT32_MAX)
        report_error(results->call, "count", RG_DEVICE_ERROR_INT32_RANGE, row_count, INT32_MAX);
    else if (count_output.data)
        rg_store_integer(count_output, 0, row_count);
    if (out && row_count > out->shape[0] - extra_row_count)
        report_error(results->call, results->name, RG_DEVICE_ERROR_CAPACITY, row_count,
                     out->shape[0] - extra_row_count);
    if (results->out.is_int32 && results->last > INT32_MAX)
        report_error(results->call, results->name, RG_DEVICE_ERROR_INT32_RANGE, results->last,
                     INT32_MAX);
}

void rg_finish_slices(rg_result_list *results, const rg_tensor *out, const rg_tensor *count)
{
    write_count(results, out, count, (int64_t)((uint64_t)results->count / 2), 0);
}

void rg_finish_offsets(rg_result_list *results, const rg_tensor *out, const rg_tensor *count)
{
    write_count(results, out, count, results->count - 1, 1);
    for (int64_t i = results->count; i < results->capacity; i++)
        rg_store_integer(results->out, i, results->last);
}
