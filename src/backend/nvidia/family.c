/* NVIDIA's GPUs, through the driver of any one of them. PTX serves the architecture that its
 * .target line names, and every later one. The driver compiles only for its own GPU, and ignores
 * -cl-nv-arch. So for an earlier architecture that line is changed, and the driver then loads the
 * PTX. Its assembler refuses every instruction that the named architecture lacks. */

#include <stdlib.h>

#include "backend/family.h"
#include "cli/tool.h"
#include "opencl/program.h"

static const struct architecture architectures[] = {
    {"nvidia:sm_50", .cards = "GeForce GTX 750, Tesla M10"},
    {"nvidia:sm_52", .cards = "GeForce GTX 950 to 980, Tesla M40 and M60"},
    {"nvidia:sm_60", .cards = "Tesla P100"},
    {"nvidia:sm_61", .cards = "GeForce GT 1030 to GTX 1080, Tesla P4 and P40"},
    {"nvidia:sm_70", .cards = "Tesla V100, Titan V"},
    {"nvidia:sm_75", .cards = "GeForce GTX 1630 to RTX 2080, Tesla T4"},
    {"nvidia:sm_80", .cards = "A100 and A30"},
    {"nvidia:sm_86", .cards = "GeForce RTX 3050 to 3090, A10 and A40"},
    {"nvidia:sm_89", .cards = "GeForce RTX 4050 to 4090, L4 and L40"},
    {"nvidia:sm_90", .cards = "H100 and H200"},
    {"nvidia:sm_100", .cards = "B100 and B200"},
    {"nvidia:sm_120", .cards = "GeForce RTX 5050 to 5090"},
    {0},
};

#define TARGET_LINE "\n.target "

/* Reads the number after the first "sm_". It gives 0 if there is none. */
static long capability_in(const char *text)
{
    const char *found = text ? strstr(text, "sm_") : NULL;
    return found ? strtol(found + strlen("sm_"), NULL, 10) : 0;
}

static bool describe(const struct architecture *architecture, struct buf *record,
                     const struct device **driver, struct error *why)
{
    return family_use_driver("nvidia", architecture->name, record, driver, why);
}

static bool adapt(struct build *build, cl_context context, struct error *why)
{
    struct result *result = build->results.at[0];
    const struct target *target = result->target;
    struct buf *ptx = &result->product.binary;
    const long made = capability_in(strstr(buf_text(ptx), TARGET_LINE));
    const long wanted = capability_in(target->aim);
    if (strcmp(target->aim, target->architecture) == 0 || (made && made <= wanted))
        return true;
    if (!made)
        return fail(why, FAULT_INVALID, "the driver has made code that %s cannot run", target->aim);

    buf_replace(ptx, tool_printf(TARGET_LINE "sm_%ld", made),
                tool_printf(TARGET_LINE "sm_%ld", wanted));
    const struct span binary = buf_span(ptx);
    cl_int status = CL_SUCCESS;
    program_release(
        program_load(context, NULL, ONE_DEVICE(result->device), &binary, NULL, &status));
    return status == CL_SUCCESS ||
           fail(why, FAULT_INVALID,
                "its PTX has instructions that %s lacks, so build it on such a GPU", target->aim);
}

const struct family family_nvidia = {
    .vendor = "nvidia",
    .architectures = architectures,
    .needs = "build on a machine that has any GPU of NVIDIA's, with its driver",
    .describe = describe,
    .adapt = adapt,
};
