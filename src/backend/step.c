#include "backend/step.h"

#include "cli/tool.h"

cl_context step_context(struct step *step)
{
    static struct map contexts;
    const struct device *device = step->device;
    if (!device->id)
        return NULL;
    cl_context context = map_get(&contexts, span_of(device->label));
    cl_int status = CL_SUCCESS;
    if (!context)
        context = opencl.clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    if (!context)
        die(EXIT_ENVIRONMENT, "cannot open device %s: %s (%d)", device->label,
            opencl_error_name(status), status);
    need_memory(map_put(&contexts, &tool.arena, span_of(device->label), context));
    return context;
}

bool step_is_wanted(struct step *step)
{
    const char *job = step->request.job;
    return !*job || file_exists(job) || fail(&step->reply.fault, FAULT_ABSENT, "the job is gone");
}
