/* Simulates limited devices and broken platforms. */
#include "layer.h"

static cl_icd_dispatch next_layer;

static char fakes[3];
#define FAILING_PLATFORM ((cl_platform_id)&fakes[0])
#define BROKEN_PLATFORM ((cl_platform_id)&fakes[1])
#define BROKEN_DEVICE ((cl_device_id)&fakes[2])

#define RETURN_INFO(type, data) return_info(&(type){data}, sizeof(type), INFO_ARGUMENTS)
#define RETURN_TEXT(text) return_info(text, sizeof(text), INFO_ARGUMENTS)

static cl_platform_id get_real_platform(void)
{
    cl_platform_id platform = NULL;
    next_layer.clGetPlatformIDs(1, &platform, NULL);
    return platform;
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id *list, cl_uint *count)
{
    if (!fault_layer.faults.broken_platforms)
        return next_layer.clGetPlatformIDs(capacity, list, count);
    const cl_platform_id platforms[] = {FAILING_PLATFORM, BROKEN_PLATFORM, get_real_platform()};
    for (cl_uint i = 0; i < capacity && i < 3; i++)
        list[i] = platforms[i];
    if (count)
        *count = 3;
    return CL_SUCCESS;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info what, INFO_PARAMETERS)
{
    if (platform == FAILING_PLATFORM)
        return CL_OUT_OF_HOST_MEMORY;
    if (platform == BROKEN_PLATFORM)
        return RETURN_TEXT("Leftover platform");
    return next_layer.clGetPlatformInfo(platform, what, INFO_ARGUMENTS);
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                           cl_device_id *list, cl_uint *count)
{
    if (platform == FAILING_PLATFORM)
        return CL_OUT_OF_HOST_MEMORY;
    if (platform != BROKEN_PLATFORM)
        return next_layer.clGetDeviceIDs(platform, type, capacity, list, count);
    if (capacity > 0)
        list[0] = BROKEN_DEVICE;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int get_device_info(cl_device_id device, cl_device_info what, INFO_PARAMETERS)
{
    const faults *f = &fault_layer.faults;
    const bool broken = device == BROKEN_DEVICE, gpu = broken || f->discrete_gpu;
    if (broken && what == CL_DEVICE_NAME)
        return RETURN_TEXT("Unplugged card");
    if (broken && what == CL_DEVICE_PLATFORM)
        return RETURN_INFO(cl_platform_id, BROKEN_PLATFORM);
    if (gpu && what == CL_DEVICE_TYPE)
        return RETURN_INFO(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (gpu && what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        return RETURN_INFO(cl_bool, CL_FALSE);
    if (f->no_fp64 && what == CL_DEVICE_EXTENSIONS)
        return RETURN_TEXT("cl_khr_byte_addressable_store");
    if (f->no_fp64 && what == CL_DEVICE_DOUBLE_FP_CONFIG)
        return RETURN_INFO(cl_device_fp_config, 0);
    if (f->has_32_bit_addresses && what == CL_DEVICE_ADDRESS_BITS)
        return RETURN_INFO(cl_uint, 32);
    if (f->max_allocation && what == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return RETURN_INFO(cl_ulong, f->max_allocation);
    if (broken)
        next_layer.clGetDeviceIDs(get_real_platform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return next_layer.clGetDeviceInfo(device, what, INFO_ARGUMENTS);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *status)
{
    if (devices[0] == BROKEN_DEVICE)
        return fail_creation(CL_DEVICE_NOT_AVAILABLE, status);
    return next_layer.clCreateContext(properties, count, devices, notify, user, status);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host,
                            cl_int *status)
{
    const faults *f = &fault_layer.faults;
    fault_layer.buffers++;
    if (f->rejected_buffer_count > 0) {
        fault_layer.faults.rejected_buffer_count--;
        return fail_creation(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    }
    if ((f->max_allocation && bytes > f->max_allocation) ||
        (f->has_32_bit_addresses && bytes > UINT32_MAX)) {
        fault_layer.rejected_requests++;
        return fail_creation(CL_INVALID_BUFFER_SIZE, status);
    }
    return next_layer.clCreateBuffer(context, flags, bytes, host, status);
}

void install_device_faults(cl_icd_dispatch *table)
{
    next_layer = *table;
    table->clGetPlatformIDs = list_platforms;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = list_devices;
    table->clGetDeviceInfo = get_device_info;
    table->clCreateContext = create_context;
    table->clCreateBuffer = create_buffer;
}
