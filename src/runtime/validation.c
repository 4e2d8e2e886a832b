#include "runtime/validation.h"

#include "runtime/device.h"

#define MAX_DATA_BYTES (4 << 20)
#define MAX_TENSORS 256

/* The test data of one side. */
typedef struct rg_test_data_set {
    rg_call *call;
    int64_t used_bytes;
    int tensor_count;
    rg_tensor tensors[MAX_TENSORS];
    bool allows_rounding[MAX_TENSORS];
    _Alignas(64) u8 bytes[MAX_DATA_BYTES];
} test_data_set;

static void fill_tensor(const rg_tensor *tensor, rg_test_data kind, u64 seed)
{
    const int element_size = rg_element_size(tensor->dtype);
    u64 offset = 0;
    bool is_in_zero_span = false;
    for (int64_t i = 0, count = rg_row_elements(tensor, 0); i < count; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        const u64 random = seed ^ seed >> 32;
        is_in_zero_span ^= random >> 58 == 0;
        u64 bits = 0;
        /* This pattern is a number near 1 in every float type. */
        if (kind == RG_DATA_BITS)
            bits = (random & rg_repeat_element(0x83ff, 2)) | rg_repeat_element(0x3c00, 2);
        else if (kind == RG_DATA_MASK)
            bits = is_in_zero_span ? 0 : random & 0x21;
        else if (kind == RG_DATA_INDICES)
            bits = random >> 61;
        else if (kind == RG_DATA_OFFSETS)
            bits = offset;
        offset += random >> 60;
        rg_store(tensor->data, i, element_size, bits);
    }
}

const rg_tensor *rg_create_test_tensor(rg_validation *validation, rg_test_data kind, rg_dtype dtype,
                                       int rank, const int64_t *shape)
{
    test_data_set *data = validation->data;
    rg_tensor tensor = rg_tensor_host(data->bytes + data->used_bytes, dtype, rank, shape);
    const int64_t bytes = (rg_row_bytes(&tensor, 0) + 63) / 64 * 64;
    if (data->tensor_count == MAX_TENSORS || data->used_bytes + bytes > MAX_DATA_BYTES) {
        rg_fail_call(data->call, RG_ERROR_DEVICE,
                     "a validator exceeds its limit of %d tensors or %d bytes", MAX_TENSORS,
                     MAX_DATA_BYTES);
        tensor.data = data->bytes;
        data->tensors[0] = tensor;
        return &data->tensors[0];
    }
    fill_tensor(&tensor, kind, (u64)data->tensor_count);
    data->used_bytes += bytes;
    data->allows_rounding[data->tensor_count] = false;
    data->tensors[data->tensor_count] = tensor;
    return &data->tensors[data->tensor_count++];
}

rg_address rg_create_test_buffer(rg_validation *validation, rg_test_data kind, rg_dtype dtype,
                                 int64_t count)
{
    return rg_bind_view(validation->data->call,
                        rg_create_test_tensor(validation, kind, dtype, 1, &count), RG_BIND_PARTIAL);
}

void rg_allow_rounding(rg_validation *validation)
{
    validation->data->allows_rounding[validation->data->tensor_count - 1] = true;
}

/* Returns the index of the first element that differs, or -1. */
static int64_t find_difference(const rg_tensor *expected, const rg_tensor *actual,
                               bool allows_rounding)
{
    const int element_size = rg_element_size(expected->dtype);
    for (int64_t i = 0, count = rg_row_elements(expected, 0); i < count; i++) {
        const u64 a = rg_load(expected->data, i, element_size),
                  b = rg_load(actual->data, i, element_size);
        if (a == b)
            continue;
        const double x = rg_to_double(a, expected->dtype), y = rg_to_double(b, expected->dtype);
        if (!allows_rounding || !(fabs(x - y) <= 1e-3 * (1 + fabs(x))))
            return i;
    }
    return -1;
}

static void compare_data(const test_data_set *expected, const test_data_set *actual,
                         rg_error *mismatch)
{
    if (expected->used_bytes != actual->used_bytes ||
        expected->tensor_count != actual->tensor_count)
        rg_error_set(mismatch, RG_ERROR_DEVICE,
                     "its validator creates other data on the device than on the host");
    for (int i = 0; mismatch->status == RG_OK && i < expected->tensor_count; i++) {
        const int64_t index = find_difference(&expected->tensors[i], &actual->tensors[i],
                                              expected->allows_rounding[i]);
        if (index >= 0)
            rg_error_set(mismatch, RG_ERROR_DEVICE,
                         "element %" PRId64 " of test tensor %d differs from the host's", index, i);
    }
}

static rg_status run_side(rg_device *device, rg_validator *validator, rg_validation *validation,
                          bool is_host, rg_error *err)
{
    rg_call call;
    RG_TRY(rg_begin_call(&call, device->validation_context, "validation", NULL, 0, err));
    call.host_only = is_host;
    validation->data->call = &call;
    while (rg_begin_attempt(&call)) {
        validation->data->used_bytes = validation->data->tensor_count = 0;
        validator(&call, validation);
    }
    validation->data->call = NULL;
    return call.status;
}

static bool is_data_error(rg_status status)
{
    return status == RG_ERROR_VALUE || status == RG_ERROR_INDEX;
}

static rg_status compare_sides(rg_device *device, rg_validator *validator, rg_validation validation,
                               test_data_set *sides, rg_error *mismatch, rg_error *err)
{
    rg_error expected = {RG_OK, "no error"}, actual = expected;
    validation.data = &sides[0];
    run_side(device, validator, &validation, true, &expected);
    if (validation.expects_error ? !is_data_error(expected.status) : expected.status != RG_OK)
        return rg_fail(err, expected.status == RG_ERROR_MEMORY ? RG_ERROR_MEMORY : RG_ERROR_DEVICE,
                       "a validator's host side gave: %.900s", expected.message);
    validation.data = &sides[1];
    if (run_side(device, validator, &validation, false, &actual) != RG_OK &&
        !is_data_error(actual.status))
        return rg_fail(err, actual.status, "%s", actual.message);
    if (actual.status != expected.status || !strstr(actual.message, expected.message))
        rg_error_set(mismatch, RG_ERROR_DEVICE, "it gave \"%.400s\", and the host \"%.400s\"",
                     actual.message, expected.message);
    else if (!validation.expects_error)
        compare_data(&sides[0], &sides[1], mismatch);
    return RG_OK;
}

rg_status rg_run_validator(rg_device *device, rg_validator *validator, const uint8_t *options,
                           rg_error *mismatch, rg_error *err)
{
    mismatch->status = RG_OK;
    const rg_block sides =
        rg_pool_allocate(&device->validation_context->scratch, 2 * sizeof(test_data_set));
    if (!sides.handle)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a kernel's known-answer test");
    const rg_validation validation = {options, rg_max(device->target.group_size, 1),
                                      device->target.has_fp64, false, NULL};
    const rg_status status =
        compare_sides(device, validator, validation, sides.handle, mismatch, err);
    rg_pool_free(&device->validation_context->scratch, sides);
    return status;
}
