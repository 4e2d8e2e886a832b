/* libragged inside an application that has its own OpenCL: its kernel, rg_unpad_lengths, its
 * CLBlast product and rg_pad run on one queue and on its buffers, with no copy and no wait between
 * them. Exits with 77 when the machine has no OpenCL device. */
#define CL_TARGET_OPENCL_VERSION 120

#include <ragged/opencl.h>
#include <ragged/ragged.h>

#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 4, WIDTH = 6, IN = 8, OUT = 5, TOTAL = 11, PAD = -1, NO_DEVICE = 77 };
enum { INPUT, LENGTHS, WEIGHT, PACKED, OFFSETS, PRODUCT, OUTPUT, BUFFER_COUNT };

static const int32_t lengths[BATCH] = {3, 6, 0, 2};

static const char *source = "__kernel void make_input(__global float *x)\n"
                            "{\n"
                            "    const int i = get_global_id(0);\n"
                            "    x[i] = i % 7 - 3;\n"
                            "}\n";

/* What each buffer holds. */
static const struct {
    rg_dtype dtype;
    int rank;
    int64_t shape[3];
} buffer_specs[BUFFER_COUNT] = {
    [INPUT] = {RG_FLOAT32, 3, {BATCH, WIDTH, IN}},   [LENGTHS] = {RG_INT32, 1, {BATCH}},
    [WEIGHT] = {RG_FLOAT32, 2, {OUT, IN}},           [PACKED] = {RG_FLOAT32, 2, {TOTAL, IN}},
    [OFFSETS] = {RG_INT32, 1, {BATCH + 1}},          [PRODUCT] = {RG_FLOAT32, 2, {TOTAL, OUT}},
    [OUTPUT] = {RG_FLOAT32, 3, {BATCH, WIDTH, OUT}},
};

typedef struct application {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffers[BUFFER_COUNT];
    rg_context *ragged;
    rg_tensor tensors[BUFFER_COUNT];
} application;

static rg_error err;

static void check_cl_status(cl_int code, const char *function_name)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "own_queue: %s failed with %d\n", function_name, code);
        exit(1);
    }
}

static void check_status(rg_status status)
{
    if (status != RG_OK) {
        fprintf(stderr, "own_queue: %s\n", err.message);
        exit(1);
    }
}

/* The application's own start-up, on the first device that gives it a context. */
static bool start_opencl(application *a)
{
    cl_platform_id platforms[16];
    cl_device_id device = NULL;
    cl_uint count = 0;
    cl_int code = clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; code == CL_SUCCESS && i < count && i < 16 && !a->context; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            a->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    if (!a->context)
        return false;

    a->queue = clCreateCommandQueue(a->context, device, 0, &code);
    check_cl_status(code, "clCreateCommandQueue");
    a->program = clCreateProgramWithSource(a->context, 1, &source, NULL, &code);
    check_cl_status(code, "clCreateProgramWithSource");
    check_cl_status(clBuildProgram(a->program, 1, &device, "", NULL, NULL), "clBuildProgram");
    a->kernel = clCreateKernel(a->program, "make_input", &code);
    check_cl_status(code, "clCreateKernel");
    for (int i = 0; i < BUFFER_COUNT; i++) {
        size_t bytes = (size_t)rg_dtype_size(buffer_specs[i].dtype);
        for (int axis = 0; axis < buffer_specs[i].rank; axis++)
            bytes *= (size_t)buffer_specs[i].shape[axis];
        a->buffers[i] = clCreateBuffer(a->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
        check_cl_status(code, "clCreateBuffer");
    }
    return true;
}

/* All that libragged needs: the queue, and views of the buffers. */
static void start_ragged(application *a)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.strict = true;
    check_status(rg_opencl_context_create(&a->ragged, a->queue, &options, &err));
    for (int i = 0; i < BUFFER_COUNT; i++)
        check_status(rg_opencl_wrap(a->ragged, &a->tensors[i], a->buffers[i], 0,
                                    buffer_specs[i].dtype, buffer_specs[i].rank,
                                    buffer_specs[i].shape, &err));
}

static void upload_buffer(application *a, int buffer, const void *data, size_t bytes)
{
    check_cl_status(
        clEnqueueWriteBuffer(a->queue, a->buffers[buffer], CL_TRUE, 0, bytes, data, 0, NULL, NULL),
        "clEnqueueWriteBuffer");
}

/* A linear layer that skips the padding. The four steps only enqueue. */
static void enqueue_layer(application *a)
{
    const rg_tensor *t = a->tensors;
    const size_t items = (size_t)BATCH * WIDTH * IN;
    check_cl_status(clSetKernelArg(a->kernel, 0, sizeof(cl_mem), &a->buffers[INPUT]),
                    "clSetKernelArg");
    check_cl_status(
        clEnqueueNDRangeKernel(a->queue, a->kernel, 1, NULL, &items, NULL, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");

    check_status(rg_unpad_lengths(a->ragged, &t[PACKED], &t[OFFSETS], NULL, &t[INPUT], &t[LENGTHS],
                                  RG_SIDE_RIGHT, &err));

    check_cl_status(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes,
                                 TOTAL, OUT, IN, 1, a->buffers[PACKED], 0, IN, a->buffers[WEIGHT],
                                 0, IN, 0, a->buffers[PRODUCT], 0, OUT, &a->queue, NULL),
                    "CLBlastSgemm");

    rg_pad_options options = RG_PAD_DEFAULTS;
    options.value = rg_int(PAD);
    check_status(rg_pad(a->ragged, &t[OUTPUT], &t[PRODUCT], &t[OFFSETS], &options, &err));
}

static void release_application(application *a)
{
    for (int i = 0; i < BUFFER_COUNT; i++) {
        rg_tensor_free(&a->tensors[i]);
        clReleaseMemObject(a->buffers[i]);
    }
    rg_context_destroy(a->ragged);
    CLBlastClearCache();
    clReleaseKernel(a->kernel);
    clReleaseProgram(a->program);
    clReleaseCommandQueue(a->queue);
    clReleaseContext(a->context);
}

/* Small integers, so that the product is exact on any device. */
static float get_weight(int o, int i)
{
    return (float)((o * 3 + i) % 5 - 2);
}

static float compute_expected(int row, int column, int o)
{
    if (column >= lengths[row])
        return PAD;
    float sum = 0;
    for (int i = 0; i < IN; i++)
        sum += (float)(((row * WIDTH + column) * IN + i) % 7 - 3) * get_weight(o, i);
    return sum;
}

int main(void)
{
    application a = {0};
    if (!start_opencl(&a)) {
        fprintf(stderr, "own_queue: there is no working OpenCL device\n");
        return NO_DEVICE;
    }
    start_ragged(&a);

    float weight[OUT * IN], output[BATCH * WIDTH * OUT];
    for (int i = 0; i < OUT * IN; i++)
        weight[i] = get_weight(i / IN, i % IN);
    upload_buffer(&a, WEIGHT, weight, sizeof weight);
    upload_buffer(&a, LENGTHS, lengths, sizeof lengths);

    /* The first pass builds the kernels; the second must not wait for the device at all. */
    enqueue_layer(&a);
    check_status(rg_fill(a.ragged, &a.tensors[OUTPUT], rg_int(99), &err));
    const int64_t waits_before = rg_context_stats(a.ragged).waits;
    enqueue_layer(&a);
    const int waits = (int)(rg_context_stats(a.ragged).waits - waits_before);

    check_cl_status(clEnqueueReadBuffer(a.queue, a.buffers[OUTPUT], CL_TRUE, 0, sizeof output,
                                        output, 0, NULL, NULL),
                    "clEnqueueReadBuffer");
    check_status(rg_finish(a.ragged, &err)); /* reports any bad lengths that the device found */

    int mismatch_count = 0;
    for (int i = 0; i < BATCH * WIDTH * OUT; i++)
        mismatch_count += output[i] != compute_expected(i / OUT / WIDTH, i / OUT % WIDTH, i % OUT);
    printf("Kernel, unpad, GEMM and pad on one queue of %s: %d wrong values, %d waits.\n",
           rg_context_device(a.ragged)->name, mismatch_count, waits);
    release_application(&a);
    return mismatch_count || waits;
}
