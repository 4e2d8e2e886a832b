/* Working on the application's own queue and buffers. */
#define CL_TARGET_OPENCL_VERSION 120
#include "support/harness.h"

#include <ragged/opencl.h>
#include <time.h>

#define CL(call) assert_int_equal(call, CL_SUCCESS)

typedef struct application {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} application;

static void close_application(void *object)
{
    const application *app = object;
    if (app->queue)
        clReleaseCommandQueue(app->queue);
    clReleaseContext(app->context);
}

/* On the device under test, and sharing nothing with `ctx`. The queue is NULL if the device has
 * none with these properties. */
static application *open_application(cl_command_queue_properties properties)
{
    application *app = allocate_scratch(sizeof *app);
    CL(clGetCommandQueueInfo(rg_opencl_queue(ctx), CL_QUEUE_DEVICE, sizeof(cl_device_id),
                             &app->device, NULL));
    app->context = clCreateContext(NULL, 1, &app->device, NULL, NULL, NULL);
    assert_non_null(app->context);
    app->queue = clCreateCommandQueue(app->context, app->device, properties, NULL);
    defer_release(close_application, app);
    return app;
}

static void release_memory(void *memory)
{
    clReleaseMemObject(memory);
}

static cl_mem create_buffer(const application *app, cl_mem_flags flags, size_t bytes)
{
    cl_mem memory = clCreateBuffer(app->context, flags, bytes, NULL, NULL);
    assert_non_null(memory);
    defer_release(release_memory, memory);
    return memory;
}

static rg_context *create_context_on_queue(const application *app)
{
    rg_context *shared_ctx = NULL;
    expect_ok(rg_opencl_context_create(&shared_ctx, app->queue, &current->options, &last_error),
              "rg_opencl_context_create");
    return shared_ctx;
}

static rg_tensor wrap_buffer(rg_context *shared_ctx, cl_mem memory, int64_t offset, rg_dtype type,
                             int64_t n)
{
    rg_tensor t;
    expect_ok(rg_opencl_wrap(shared_ctx, &t, memory, offset, type, 1, &n, &last_error),
              "rg_opencl_wrap");
    assert_ptr_equal(rg_opencl_memory(&t), memory);
    assert_int_equal(t.offset, offset);
    return t;
}

/* Their write, our selection and their read, all in one buffer at unaligned offsets. */
static void calls_are_ordered_with_the_applications(void)
{
    const application *app = open_application(0);
    rg_context *shared_ctx = create_context_on_queue(app);
    assert_ptr_equal(rg_opencl_queue(shared_ctx), app->queue);
    assert_string_equal(rg_context_device(shared_ctx)->name, rg_context_device(ctx)->name);

    const int64_t n = 1 + random_size(5000), x_offset = 4 * random_between(1, 9),
                  out_offset = x_offset + 4 * n + 12;
    const int64_t mask_offset = out_offset + 4 * n + 1, bytes = mask_offset + n;
    cl_mem memory = create_buffer(app, CL_MEM_READ_WRITE, (size_t)bytes);
    rg_tensor x = wrap_buffer(shared_ctx, memory, x_offset, RG_FLOAT32, n),
              out = wrap_buffer(shared_ctx, memory, out_offset, RG_FLOAT32, n);
    rg_tensor mask = wrap_buffer(shared_ctx, memory, mask_offset, RG_BOOL, n);
    for (int pass = 0; pass < 3; pass++) {
        const array *before = random_array(RG_UINT8, SHAPE(bytes));
        memcpy(before->bytes + mask_offset, random_mask(SHAPE(n))->bytes, (size_t)n);
        array *expected = clone_array(before), *actual = zeros(RG_UINT8, before->shape);
        for (int64_t i = 0, count = 0; i < n; i++)
            if (before->bytes[mask_offset + i])
                copy_row(expected, out_offset / 4 + count++, before, x_offset / 4 + i, 4);

        const rg_stats earlier = rg_context_stats(shared_ctx);
        CL(clEnqueueWriteBuffer(app->queue, memory, CL_FALSE, 0, (size_t)bytes, before->bytes, 0,
                                NULL, NULL));
        expect_ok(rg_masked_select(shared_ctx, &out, NULL, &x, &mask, &last_error),
                  "rg_masked_select");
        CL(clEnqueueReadBuffer(app->queue, memory, CL_TRUE, 0, (size_t)bytes, actual->bytes, 0,
                               NULL, NULL));
        assert_memory_equal(actual->bytes, expected->bytes, (size_t)bytes);
        assert_int_equal(rg_context_stats(shared_ctx).device_calls, earlier.device_calls + 1);
        if (pass > 0) /* the first builds and checks kernels */
            assert_int_equal(rg_context_stats(shared_ctx).waits, earlier.waits);
    }

    /* Two wrappers of one buffer are still one buffer. */
    rg_tensor second_wrapper =
        wrap_buffer(shared_ctx, memory, x_offset + 4 * (n - 1), RG_FLOAT32, 1);
    FAILS(RG_ERROR_VALUE, "overlap", rg_copy(shared_ctx, &x, &second_wrapper, &last_error));
    rg_tensor_free(&second_wrapper);
    rg_tensor_free(&mask);
    rg_tensor_free(&out);
    rg_tensor_free(&x);
    rg_context_destroy(shared_ctx);
}

static void sub_buffers_are_resolved_to_their_parent(void)
{
    const application *app = open_application(0);
    rg_context *shared_ctx = create_context_on_queue(app);
    cl_uint alignment_bits;
    CL(clGetDeviceInfo(app->device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits,
                       &alignment_bits, NULL));
    const size_t origin = alignment_bits / 8;
    cl_mem parent = create_buffer(app, CL_MEM_READ_WRITE, origin + 64);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, 64}, NULL);
    assert_non_null(part);
    defer_release(release_memory, part);
    rg_tensor in_part = wrap_buffer(shared_ctx, part, 8, RG_INT32, 4);
    rg_tensor overlapping = wrap_buffer(shared_ctx, parent, (int64_t)origin + 20, RG_INT32, 4);
    rg_tensor disjoint = wrap_buffer(shared_ctx, parent, 8, RG_INT32, 4);
    FAILS(RG_ERROR_VALUE, "overlap", rg_copy(shared_ctx, &in_part, &overlapping, &last_error));

    int32_t actual[4] = {0};
    const rg_tensor host = rg_vector(actual, RG_INT32, 4);
    expect_ok(rg_fill(shared_ctx, &disjoint, rg_int(5), &last_error), "rg_fill");
    expect_ok(rg_fill(shared_ctx, &overlapping, rg_int(7), &last_error), "rg_fill");
    expect_ok(rg_copy(shared_ctx, &in_part, &disjoint, &last_error), "rg_copy");
    expect_ok(rg_copy(shared_ctx, &host, &overlapping, &last_error), "rg_copy");
    assert_memory_equal(actual, ((int32_t[]){5, 7, 7, 7}), sizeof actual);

    /* An error in the sub-buffer is one in its parent, until it is reported. */
    const rg_tensor indices = rg_vector((int32_t[]){0, 1, 2, 99}, RG_INT32, 4);
    expect_ok(rg_take(shared_ctx, &in_part, &disjoint, &indices, 0, &last_error), "rg_take");
    expect_ok(rg_copy(shared_ctx, &disjoint, &overlapping, &last_error), "rg_copy");
    FAILS(RG_ERROR_INDEX, "rg_take 99", rg_finish(shared_ctx, &last_error));
    expect_ok(rg_copy(shared_ctx, &host, &disjoint, &last_error), "rg_copy");
    assert_memory_equal(actual, ((int32_t[]){5, 5, 5, 5}), sizeof actual);
    rg_tensor_free(&disjoint);
    rg_tensor_free(&overlapping);
    rg_tensor_free(&in_part);
    rg_context_destroy(shared_ctx);
}

typedef struct launch_record {
    int count;
    char operation[64], kernel[64];
    cl_event event;
} launch_record;

static void record_launch(void *user, const char *operation, const char *kernel, cl_event event)
{
    launch_record *record = user;
    record->count++;
    snprintf(record->operation, sizeof record->operation, "%s", operation);
    snprintf(record->kernel, sizeof record->kernel, "%s", kernel);
    record->event = event;
    CL(clRetainEvent(event));
}

static void the_launch_callback_gets_names_and_events(void)
{
    rg_context_options options = current->options;
    options.profiling = true;
    rg_context *profiled = create_context(options);
    launch_record record = {0};
    int64_t actual[3];
    const rg_tensor lengths = rg_vector((int64_t[]){2, 3}, RG_INT64, 2),
                    offsets = rg_vector(actual, RG_INT64, 3);
    expect_ok(rg_opencl_set_launch_callback(profiled, record_launch, &record, &last_error),
              "rg_opencl_set_launch_callback");
    expect_ok(rg_offsets_from_lengths(profiled, &offsets, &lengths, &last_error), "the call");
    assert_int_equal(record.count, 1);
    assert_string_equal(record.operation, "rg_offsets_from_lengths");
    assert_string_equal(record.kernel, "scan_lengths");
    cl_ulong end_time;
    CL(clGetEventProfilingInfo(record.event, CL_PROFILING_COMMAND_END, sizeof end_time, &end_time,
                               NULL));
    CL(clReleaseEvent(record.event));

    expect_ok(rg_opencl_set_launch_callback(profiled, NULL, NULL, &last_error), "removing it");
    expect_ok(rg_offsets_from_lengths(profiled, &offsets, &lengths, &last_error), "the call");
    assert_int_equal(record.count, 1);
}

static void library_tensors_can_be_read_by_the_application(void)
{
    const rg_tensor *t = expect_output(FLOATS(5, 5, 5));
    float actual[3] = {0};
    RUN(rg_fill, t, rg_int(5));
    CL(clEnqueueReadBuffer(rg_opencl_queue(ctx), rg_opencl_memory(t), CL_TRUE, (size_t)t->offset,
                           sizeof actual, actual, 0, NULL, NULL));
    assert_memory_equal(actual, ((float[]){5, 5, 5}), sizeof actual);
    const rg_tensor host = rg_vector(actual, RG_FLOAT32, 3);
    assert_null(rg_opencl_memory(&host));
    assert_null(rg_opencl_queue(create_context((rg_context_options){.selector = "host"})));
    verify_tensors();
}

static cl_uint count_queue_references(const application *app)
{
    cl_uint count = 0;
    CL(clGetCommandQueueInfo(app->queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static cl_uint count_memory_references(cl_mem memory)
{
    cl_uint count = 0;
    CL(clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void references_are_retained_and_released(void)
{
    const application *app = open_application(0);
    cl_mem memory = create_buffer(app, CL_MEM_READ_WRITE, 64);
    const cl_uint queue_before = count_queue_references(app),
                  memory_before = count_memory_references(memory);
    rg_context *shared_ctx = create_context_on_queue(app);
    assert_true(count_queue_references(app) > queue_before);
    rg_tensor t = wrap_buffer(shared_ctx, memory, 8, RG_INT64, 7);
    assert_int_equal(count_memory_references(memory), memory_before + 1);
    rg_context_destroy(shared_ctx);
    assert_int_equal(count_memory_references(memory), memory_before + 1);
    rg_tensor_free(&t);
    assert_int_equal(count_memory_references(memory), memory_before);

    /* Finished commands hold the queue until a driver's thread releases them. */
    for (const time_t start = time(NULL);
         count_queue_references(app) > queue_before && time(NULL) < start + 3;)
        CL(clFinish(app->queue));
    assert_int_equal(count_queue_references(app), queue_before);
}

static void bad_buffers_are_rejected(void)
{
    const application *app = open_application(0), *other_application = open_application(0);
    rg_context *shared_ctx = create_context_on_queue(app),
               *host = create_context((rg_context_options){.selector = "host"});
    cl_mem memory = create_buffer(app, CL_MEM_READ_WRITE, 64);
    cl_mem foreign = create_buffer(other_application, CL_MEM_READ_WRITE, 64);
    const int64_t n = 4;
    rg_tensor t;
    FAILS(RG_ERROR_VALUE, "",
          rg_opencl_wrap(shared_ctx, &t, memory, 6, RG_INT32, 1, &n, &last_error));
    FAILS(RG_ERROR_VALUE, "",
          rg_opencl_wrap(shared_ctx, &t, memory, -4, RG_INT32, 1, &n, &last_error));
    FAILS(RG_ERROR_VALUE, "64",
          rg_opencl_wrap(shared_ctx, &t, memory, 52, RG_INT32, 1, &n, &last_error));
    FAILS(RG_ERROR_VALUE, "memory",
          rg_opencl_wrap(shared_ctx, &t, NULL, 0, RG_INT32, 1, &n, &last_error));
    FAILS(RG_ERROR_VALUE, "context",
          rg_opencl_wrap(shared_ctx, &t, foreign, 0, RG_INT32, 1, &n, &last_error));
    assert_int_not_equal(rg_opencl_wrap(host, &t, memory, 0, RG_INT32, 1, &n, NULL), RG_OK);
    assert_int_equal(count_memory_references(memory), 1);
    rg_context_destroy(shared_ctx);
}

static void out_of_order_queues_are_rejected(void)
{
    const application *app = open_application(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    rg_context *shared_ctx = NULL;
    FAILS(RG_ERROR_VALUE, "queue", rg_opencl_context_create(&shared_ctx, NULL, NULL, &last_error));
    if (!app->queue)
        skip();
    const cl_uint before = count_queue_references(app);
    FAILS(RG_ERROR_VALUE, "order",
          rg_opencl_context_create(&shared_ctx, app->queue, NULL, &last_error));
    assert_null(shared_ctx);
    assert_int_equal(count_queue_references(app), before);
}

enum { ON_APPLICATION_QUEUE = DEVICE_TENSORS_ONLY | NO_KERNELS };

/* clang-format off */
TEST_MAIN(TEST(calls_are_ordered_with_the_applications, 8, ON_APPLICATION_QUEUE),
          TEST(sub_buffers_are_resolved_to_their_parent, 1, ON_APPLICATION_QUEUE),
          TEST(the_launch_callback_gets_names_and_events, 1, ON_APPLICATION_QUEUE),
          TEST(library_tensors_can_be_read_by_the_application, 1, DEVICE_TENSORS_ONLY | DENSE),
          TEST(references_are_retained_and_released, 1, ON_APPLICATION_QUEUE),
          TEST(bad_buffers_are_rejected, 1, ON_APPLICATION_QUEUE),
          TEST(out_of_order_queues_are_rejected, 1, ON_APPLICATION_QUEUE))
/* clang-format on */
