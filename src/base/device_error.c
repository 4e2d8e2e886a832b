#include "base/device_error.h"

#include "base/tensor.h"

#define N "%" PRId64

rg_status rg_describe_device_error(const rg_device_error *error, const char *name, rg_error *err)
{
    const i64 position = error->position, value = error->value, limit = error->limit;
    switch (error->kind) {
    case RG_DEVICE_ERROR_NONE: return RG_OK;
    case RG_DEVICE_ERROR_NEGATIVE:
        return rg_fail(err, RG_ERROR_VALUE, "%s[" N "] is " N ", but must not be negative", name,
                       position, value);
    case RG_DEVICE_ERROR_ABOVE_LIMIT:
        return rg_fail(err, RG_ERROR_VALUE, "%s[" N "] is " N ", over the limit of " N, name,
                       position, value, limit);
    case RG_DEVICE_ERROR_DECREASING:
        return rg_fail(err, RG_ERROR_VALUE,
                       "%s must not decrease, but entry " N " is " N " and follows " N, name,
                       position, value, limit);
    case RG_DEVICE_ERROR_TOO_LONG:
        return rg_fail(err, RG_ERROR_VALUE,
                       "%s: sequence " N " has length " N ", over the limit of " N, name, position,
                       value, limit);
    case RG_DEVICE_ERROR_INDEX:
        return rg_fail(err, RG_ERROR_INDEX,
                       "%s: index " N " at position " N " is out of range for dimension " N
                       " of size " N,
                       name, value, position, error->detail, limit);
    case RG_DEVICE_ERROR_UINT64_INDEX:
        return rg_fail(err, RG_ERROR_INDEX,
                       "%s: index %" PRIu64 " at position " N " is out of range for any dimension",
                       name, (u64)value, position);
    case RG_DEVICE_ERROR_POSITION:
        return rg_fail(err, RG_ERROR_INDEX,
                       "%s: " N " at position " N " is outside the range " N " to " N, name, value,
                       position, error->detail, limit);
    case RG_DEVICE_ERROR_CAPACITY:
        return rg_fail(err, RG_ERROR_VALUE,
                       "%s is too small: it has capacity for " N ", and " N " are needed", name,
                       limit, value);
    case RG_DEVICE_ERROR_ROW_COUNT:
        return rg_fail(err, RG_ERROR_VALUE, "%s has " N " rows, but the mask selects " N, name,
                       limit, value);
    case RG_DEVICE_ERROR_INT32_RANGE:
        return rg_fail(err, RG_ERROR_VALUE, "%s: the result " N " does not fit int32; use int64",
                       name, value);
    case RG_DEVICE_ERROR_OVERFLOW:
        return rg_fail(err, RG_ERROR_VALUE, "the sum of %s does not fit int64", name);
    case RG_DEVICE_ERROR_CAST:
        return rg_fail(err, RG_ERROR_VALUE, "%s: %s at position " N " does not fit %s", name,
                       rg_element_format((u64)value, (rg_dtype)error->detail).text, position,
                       rg_dtype_name((rg_dtype)limit));
    case RG_DEVICE_ERROR_LOOP_LIMIT:
        return rg_fail(err, RG_ERROR_UNSUPPORTED,
                       "the device ends long loops early, and this call needs one");
    default:
        return rg_fail(err, RG_ERROR_DEVICE, "the device's error record is corrupt (kind %u)",
                       (unsigned)error->kind);
    }
}
