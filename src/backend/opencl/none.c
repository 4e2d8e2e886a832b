/* The OpenCL back end of a build without OpenCL. It has no device, so no other entry is called. */
#include "backend/backend.h"

static int count_devices(void)
{
    return 0;
}

static const char *describe_absence(void)
{
    return "this build of libragged has no OpenCL";
}

const rg_backend rg_opencl_backend = {.count_devices = count_devices,
                                      .describe_absence = describe_absence};
