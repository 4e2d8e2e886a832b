/* Simulates launches that the driver rejects, or accepts and then terminates. */
#include "layer.h"

static cl_icd_dispatch next_layer;
static _Atomic(cl_event) terminated_event;

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    const faults *f = &fault_layer.faults;
    const long number = ++fault_layer.launches;
    if (f->first_rejected_launch <= number && number <= f->last_rejected_launch)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (number != f->terminated_launch)
        return next_layer.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                 wait_count, wait_list, event);
    const cl_int status =
        next_layer.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    terminated_event = event ? *event : NULL;
    return status;
}

static cl_int get_event_info(cl_event event, cl_event_info what, INFO_PARAMETERS)
{
    if (event == terminated_event && what == CL_EVENT_COMMAND_EXECUTION_STATUS)
        return return_info(&(cl_int){CL_OUT_OF_RESOURCES}, sizeof(cl_int), INFO_ARGUMENTS);
    return next_layer.clGetEventInfo(event, what, INFO_ARGUMENTS);
}

static cl_int release_event(cl_event event)
{
    if (event == terminated_event)
        terminated_event = NULL;
    return next_layer.clReleaseEvent(event);
}

void install_command_faults(cl_icd_dispatch *table)
{
    next_layer = *table;
    table->clEnqueueNDRangeKernel = enqueue_kernel;
    table->clGetEventInfo = get_event_info;
    table->clReleaseEvent = release_event;
}
