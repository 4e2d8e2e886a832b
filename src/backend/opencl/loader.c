#include "backend/opencl/loader.h"

#include "base/system.h"

#include <pthread.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 64

struct rg_cl rg_cl;
static bool is_loaded;
static atomic_int fork_count_at_load = -1;

static rg_cl_device devices[MAX_DEVICES];
static int device_count;
static rg_error load_error;

static void load_functions(void)
{
    static const char *const names[] = {
#if defined(_WIN32)
        "OpenCL.dll",
#elif defined(__APPLE__)
        "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#else
        "libOpenCL.so.1",
        "libOpenCL.so", /* Android */
#endif
        NULL
    };
    fork_count_at_load = rg_get_fork_count();
    void *library =
        rg_library_load("the OpenCL ICD loader", "RAGGED_OPENCL_LIBRARY", names, &load_error);
    const char *missing = NULL;
#define LOAD_FUNCTION(name)                                                                        \
    if (!rg_library_find(library, "cl" #name, &rg_cl.name) && !missing)                            \
        missing = "cl" #name;
    RG_CL_FUNCTIONS(LOAD_FUNCTION)
    is_loaded = !missing;
    if (library && missing)
        rg_error_set(&load_error, RG_ERROR_DEVICE,
                     "the library loaded as the OpenCL ICD loader has no function %s", missing);
}

bool rg_cl_is_forked(void)
{
    return fork_count_at_load >= 0 && fork_count_at_load != rg_get_fork_count();
}

static const char fork_error_message[] =
    "OpenCL cannot be used in a forked child of a process that has used it";

rg_status rg_cl_load(rg_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (rg_cl_is_forked())
        return rg_fail(err, RG_ERROR_DEVICE, "%s", fork_error_message);
    pthread_once(&once, load_functions);
    return is_loaded ? RG_OK : rg_fail(err, RG_ERROR_DEVICE, "%s", load_error.message);
}

rg_status rg_cl_check(cl_int code, const char *call, rg_error *err)
{
    const char *description = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ? " (out of device memory)"
                              : code == CL_OUT_OF_RESOURCES            ? " (out of resources)"
                              : code == CL_OUT_OF_HOST_MEMORY          ? " (out of host memory)"
                                                                       : "";
    if (code == CL_SUCCESS)
        return RG_OK;
    return rg_fail(err, RG_ERROR_DEVICE, "%s failed with error %d%s", call, (int)code, description);
}

rg_status rg_cl_query_device(rg_cl_device *device, cl_device_id id, rg_error *err)
{
#define QUERY(parameter, field)                                                                    \
    RG_TRY(RG_CL(err, GetDeviceInfo, id, parameter, sizeof(field), &(field), NULL))
    *device = (rg_cl_device){.id = id, .properties.info.selector = "opencl"};
    rg_device_properties *properties = &device->properties;
    rg_device_info *info = &properties->info;
    cl_device_type type;
    cl_uint units, address_bits;
    cl_ulong max_buffer;
    cl_bool unified = CL_FALSE, little_endian;
    cl_device_fp_config floats, doubles = 0;
    size_t max_items[16];
    QUERY(CL_DEVICE_PLATFORM, device->platform); /* NOLINT(bugprone-sizeof-expression): a handle */
    QUERY(CL_DEVICE_NAME, info->name);
    QUERY(CL_DEVICE_VENDOR, info->vendor);
    QUERY(CL_DRIVER_VERSION, info->driver);
    QUERY(CL_DEVICE_TYPE, type);
    QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, units);
    QUERY(CL_DEVICE_ADDRESS_BITS, address_bits);
    QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_buffer);
    QUERY(CL_DEVICE_ENDIAN_LITTLE, little_endian);
    QUERY(CL_DEVICE_SINGLE_FP_CONFIG, floats);
    QUERY(CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items);
    /* A device may reject these: one is deprecated since OpenCL 2.0, and one is new in 1.2. */
    rg_cl.GetDeviceInfo(id, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
    rg_cl.GetDeviceInfo(id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    RG_TRY(RG_CL(err, GetPlatformInfo, device->platform, CL_PLATFORM_NAME, sizeof info->platform,
                 info->platform, NULL));
    RG_TRY(RG_CL(err, GetPlatformInfo, device->platform, CL_PLATFORM_VERSION,
                 sizeof device->platform_version, device->platform_version, NULL));

    /* Simulators claim to be every kind at once. */
    info->kind = type & CL_DEVICE_TYPE_CPU   ? RG_DEVICE_CPU
                 : type & CL_DEVICE_TYPE_GPU ? RG_DEVICE_GPU
                                             : RG_DEVICE_ACCELERATOR;
    info->compute_units = (int)rg_clamp(units, 1, 1 << 20);
    info->fp64 = doubles != 0;
    const bool has_32_bit_addresses = address_bits < 64 || SIZE_MAX <= UINT32_MAX;
    const cl_ulong addressable = has_32_bit_addresses ? INT32_MAX : RG_MAX_BYTES;
    info->max_buffer_bytes = (int64_t)(max_buffer < addressable ? max_buffer : addressable);
    /* GPUs count the work-items of a launch in 32 bits, however wide their addresses are. */
    properties->max_work_items = has_32_bit_addresses ? INT32_MAX : UINT32_MAX;
    properties->shares_host_memory = unified;
    properties->is_little_endian = little_endian;
    properties->has_exact_divide = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    properties->priority = info->kind == RG_DEVICE_GPU ? RG_MAX_DEVICE_PRIORITY - (unified != 0)
                                                       : info->kind == RG_DEVICE_ACCELERATOR;
    properties->max_group_size = max_items[0];
    return RG_OK;
}

/* A platform or device that fails to answer is left out, and hides no other. */
static void list_devices(void)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (rg_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    rg_error_set(&load_error, RG_ERROR_DEVICE, "%s",
                 platform_count ? "no OpenCL platform has a device"
                                : "no OpenCL driver is installed");
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (rg_cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < count && i < MAX_DEVICES && device_count < MAX_DEVICES; i++) {
            rg_cl_device *device = &devices[device_count];
            if (rg_cl_query_device(device, ids[i], &load_error) == RG_OK)
                snprintf(device->properties.info.selector, sizeof device->properties.info.selector,
                         "opencl:%d", device_count++);
        }
    }
}

int rg_cl_count_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (rg_cl_load(NULL) != RG_OK)
        return 0;
    pthread_once(&once, list_devices);
    return device_count;
}

const char *rg_cl_describe_absence(void)
{
    return rg_cl_is_forked() ? fork_error_message : load_error.message;
}

const rg_cl_device *rg_cl_get_device(int index)
{
    return &devices[index];
}
