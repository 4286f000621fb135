/* Plays a random sequence of program and kernel calls, and prints every answer.
 * usage: random_calls SEED STEPS, in a folder that has v.h */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "answers.h"

enum {
    PROGRAMS = 3,
    KERNELS = 6
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DEFAULT_W "#ifndef W\n#define W 1\n#endif\n"

static const char *const sources[] = {
    DEFAULT_W "kernel void k(global int *o) { o[0] = W; }\n",
    DEFAULT_W
    "#warning mind this\n#include \"v.h\"\n"
    "__attribute__((reqd_work_group_size(1, 1, 1))) kernel void k(global int *o) { o[0] = W + V; "
    "}\n"
    "__attribute__((vec_type_hint(float4))) __attribute__((work_group_size_hint(2, 1, 1)))\n"
    "kernel void other(global volatile float4 *restrict a, constant uint *b, local char *c, ushort "
    "d)\n"
    "{ local int l[8]; l[d] = b[0]; barrier(CLK_LOCAL_MEM_FENCE); a[0].x = l[1] + c[0]; }\n"
    "kernel void bare(void) {}\n",
    DEFAULT_W
    "#if W == 2\n#error not with 2\n#endif\nkernel void k(global int *o) { o[0] = 100 + W; }\n",
};

static const char *const options[] = {
    NULL, "", "-DW=2", "-I . -D  W=3", "-cl-kernel-arg-info", "-cl-no-such-option"};

static struct machine machine;
/* Rusticl 22.3 adds each build's kernels to the list of the last, and miscounts clones. */
static bool lists_anew;
static bool checks_kernels; /* refuses to rebuild under them; Oclgrind pulls the code away */

static struct program_slot {
    cl_program handle;
    unsigned references;
    unsigned kernels;
    unsigned builds;
    unsigned built_for; /* a bit per device, after a build that succeeded */
} programs[PROGRAMS];

static struct kernel_slot {
    cl_kernel handle;
    unsigned references;
    struct program_slot *program;
} kernels[KERNELS];

/* Not random(): drivers draw from it too. */
static unsigned short generator[3];

static unsigned pick(size_t limit)
{
    return (unsigned)((size_t)nrand48(generator) % limit);
}

struct notice {
    cl_program expected;
    atomic_int calls;
    bool right_handle;
};

static void CL_CALLBACK notify(cl_program program, void *data)
{
    struct notice *notice = data;
    notice->right_handle = program == notice->expected;
    atomic_fetch_add(&notice->calls, 1);
}

static void build(struct program_slot *slot)
{
    static struct notice notice;
    const char *chosen = options[pick(COUNT_OF(options) * 2 - 1) / 2];
    const unsigned way = pick(12);
    cl_device_id list[2] = {machine.devices[machine.count - 1], machine.devices[0]};
    /* All by default; the last alone; all in reverse; and, rarely, two mistakes. */
    const cl_uint counts[] = {0, 0, 0, 0, 0, 0, 1, 1, machine.count, machine.count, 1, 0};
    const bool with_callback = pick(4) == 0;
    if (slot->kernels && !checks_kernels)
        return;

    slot->builds++;
    notice = (struct notice){.expected = slot->handle};
    cl_int status =
        clBuildProgram(slot->handle, counts[way], way < 6 || way == 10 ? NULL : list, chosen,
                       with_callback ? notify : NULL, with_callback ? &notice : NULL);
    /* With a callback a driver may return early, and then cannot yet know of a failure. */
    for (int waited = 0;
         with_callback && status == CL_SUCCESS && !atomic_load(&notice.calls) && waited < 60000;
         waited++)
        usleep(1000);
    cl_build_status state = CL_BUILD_NONE;
    clGetProgramBuildInfo(slot->handle, list[0], CL_PROGRAM_BUILD_STATUS, sizeof state, &state,
                          NULL);
    if (with_callback && status == CL_SUCCESS && state == CL_BUILD_ERROR)
        status = CL_BUILD_PROGRAM_FAILURE;
    printf("build way %u '%s': %d, %d callbacks, %d\n", way, chosen ? chosen : "NULL", status,
           atomic_load(&notice.calls), notice.right_handle);
    if (status == CL_SUCCESS)
        slot->built_for = counts[way] == 1 ? 1U << (machine.count - 1) : ~0U;
    else if (status != CL_INVALID_VALUE && status != CL_INVALID_OPERATION)
        slot->built_for = 0;
}

static void keep_kernel(cl_kernel kernel, struct program_slot *program)
{
    for (size_t i = 0; kernel && i < KERNELS; i++) {
        if (!kernels[i].handle) {
            kernels[i] = (struct kernel_slot){kernel, 1, program};
            program->kernels++;
            return;
        }
    }
    if (kernel)
        clReleaseKernel(kernel);
}

static bool has_sound_list(const struct program_slot *slot)
{
    return lists_anew || slot->builds < 2;
}

static void make_kernels(struct program_slot *slot)
{
    static const char *const names[] = {"k", "k", "other", "bare", "missing"};
    cl_kernel made[4] = {0};
    cl_int status = CL_SUCCESS;
    if (!slot->built_for)
        return;
    if (pick(3) || !has_sound_list(slot))
        made[0] = clCreateKernel(slot->handle, names[pick(COUNT_OF(names))], &status);
    else
        status = clCreateKernelsInProgram(slot->handle, 4, made, NULL);
    printf("kernels: %d\n", status);
    for (size_t i = 0; status == CL_SUCCESS && i < 4; i++)
        keep_kernel(made[i], slot);
}

static void step_program(struct program_slot *slot)
{
    const unsigned action = pick(16);
    if (slot->references == 0 && slot->kernels == 0) {
        const char *source = sources[pick(COUNT_OF(sources))];
        *slot = (struct program_slot){
            clCreateProgramWithSource(machine.context, 1, &source, NULL, NULL), .references = 1};
        build(slot);
    } else if (slot->references == 0) {
        return;
    } else if (action < 4) {
        build(slot);
    } else if (action < 10) {
        make_kernels(slot);
    } else if (action < 11) {
        slot->references++;
        printf("retain: %d\n", clRetainProgram(slot->handle));
    } else {
        slot->references--;
        printf("release: %d\n", clReleaseProgram(slot->handle));
    }
    if (slot->references)
        print_program(&machine, slot->handle, has_sound_list(slot));
}

static void step_kernel(struct kernel_slot *slot)
{
    const unsigned action = pick(8);
    char name[16] = "";
    cl_int status = CL_SUCCESS;
    if (!slot->handle)
        return;
    print_kernel(&machine, slot->handle, slot->program->handle);
    clGetKernelInfo(slot->handle, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (action < 2 && strcmp(name, "k") == 0) {
        const cl_uint device =
            slot->program->built_for & 1 ? pick(machine.count) : machine.count - 1;
        printf("value: %d\n", value_of(&machine, device, slot->handle));
    } else if (action == 2 && checks_kernels && lists_anew && strcmp(name, "k") != 0) {
        keep_kernel(clCloneKernel(slot->handle, &status), slot->program);
        printf("clone: %d\n", status);
    } else if (action == 3) {
        slot->references++;
        printf("retain kernel: %d\n", clRetainKernel(slot->handle));
    } else if (action > 3) {
        printf("release kernel: %d\n", clReleaseKernel(slot->handle));
        if (--slot->references == 0) {
            slot->program->kernels--;
            slot->handle = NULL;
        }
    }
}

int main(int argc, char **argv)
{
    CHECK(argc != 3);
    setvbuf(stdout, NULL, _IOLBF, 0);
    generator[2] = (unsigned short)strtoul(argv[1], NULL, 10);
    generator[0] = 0x330E;
    machine = open_machine(2);
    checks_kernels = !device_is(&machine, "Oclgrind");
    lists_anew = !device_is(&machine, "llvmpipe");
    for (unsigned long step = strtoul(argv[2], NULL, 10); step > 0; step--) {
        if (pick(5) < 2)
            step_program(&programs[pick(PROGRAMS)]);
        else
            step_kernel(&kernels[pick(KERNELS)]);
    }
    for (size_t i = 0; i < KERNELS; i++)
        while (kernels[i].handle && kernels[i].references-- > 0)
            clReleaseKernel(kernels[i].handle);
    for (size_t i = 0; i < PROGRAMS; i++)
        while (programs[i].references-- > 0)
            clReleaseProgram(programs[i].handle);
    close_machine(&machine);
    return EXIT_SUCCESS;
}
