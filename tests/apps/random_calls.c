/* Plays a random sequence of program and kernel calls, and prints every answer. Between any two
 * calls it may change the header inc/v.h, which it writes itself.
 *
 * usage: random_calls SEED STEPS [MODULE]
 *
 * MODULE is SPIR-V with a kernel `k(global int *)` and a specialization constant 1 of 4 bytes. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "answers.h"
#include "threaded_links.h"
#include "whole_file.h"

enum {
    PROGRAMS = 4,
    KERNELS = 6,
    THREADS = 4
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define DEFAULT_W "#ifndef W\n#define W 1\n#endif\n"

static const char *const sources[] = {
    DEFAULT_W "kernel void k(global int *o) { o[0] = W; }\n",
    DEFAULT_W
    "#warning mind this\n#include \"inc/v.h\"\n"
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

/* What the sources of threaded_links.h call. */
static const char *const function = "#include \"v.h\"\nuint f(void) { return V; }\n";

static const char *const options[] = {
    NULL, "", "-DW=2", "-I . -D  W=3", "-cl-kernel-arg-info", "-cl-no-such-option"};

static struct machine machine;
static char *module;
static size_t module_size;

/* What the bare driver gets wrong is left out, since it is no oracle there. */
static struct {
    bool lists_anew; /* Rusticl adds each build's kernels to the last list, and miscounts clones */
    bool checks_kernels; /* it refuses to rebuild under them */
    bool skips_rebuilds; /* Intel's CPU runtime does so if the options are the same */
    bool keeps_old_logs; /* Intel's GPU driver adds each build's log to the last */
    size_t threads;      /* Oclgrind crashes when several compile at once */
} driver;

enum kind {
    KIND_SOURCE,
    KIND_OBJECT,
    KIND_MODULE,
    KIND_LINKED,
};

static struct program_slot {
    cl_program handle;
    enum kind kind;
    unsigned references;
    unsigned kernels;
    unsigned builds;
    unsigned built_for; /* a bit per device, after a step that succeeded */
    unsigned edits;     /* of the header, at the last build */
    const char *options;
} programs[PROGRAMS];

static struct kernel_slot {
    cl_kernel handle;
    unsigned references;
    struct program_slot *program;
} kernels[KERNELS];

static unsigned edits;
static unsigned header; /* the last edit: 0 has deleted it */

/* Not random(): drivers draw from it too. */
static unsigned short generator[3];

static unsigned pick(size_t limit)
{
    return (unsigned)((size_t)nrand48(generator) % limit);
}

/* Gives V one of a few values, so that earlier ones come back, or deletes the header. */
static void edit_header(unsigned choice)
{
    edits++;
    header = choice;
    printf("header %u\n", choice);
    unlink("inc/v.h");
    FILE *file = choice > 0 ? fopen("inc/v.h", "we") : NULL;
    CHECK(choice > 0 && (!file || fprintf(file, "#define V %u0\n", choice) < 0 || fclose(file)));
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

static bool would_be_skipped(const struct program_slot *slot, const char *chosen)
{
    return driver.skips_rebuilds && slot->builds && slot->edits != edits &&
           strcmp(chosen ? chosen : "", slot->options ? slot->options : "") == 0;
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
    if ((slot->kernels && !driver.checks_kernels) || would_be_skipped(slot, chosen))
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
    if (status == CL_INVALID_VALUE || status == CL_INVALID_OPERATION)
        return;
    slot->options = chosen;
    slot->edits = edits;
    slot->built_for = status != CL_SUCCESS ? 0 : counts[way] == 1 ? 1U << (machine.count - 1) : ~0U;
}

static void compile(struct program_slot *slot)
{
    const char *chosen = pick(2) ? "-I inc" : "-Iinc -DW=2";
    const cl_int status =
        clCompileProgram(slot->handle, 0, NULL, chosen, 0, NULL, NULL, NULL, NULL);
    printf("compile '%s': %d\n", chosen, status);
    slot->built_for = status == CL_SUCCESS ? ~0U : 0;
}

/* By the core call or, where the driver has one, by the address that SYCL uses. */
static void set_constant(const struct program_slot *slot)
{
    const cl_int value = 20 + 10 * (cl_int)pick(3);
    __typeof__(&clSetProgramSpecializationConstant) set =
        pick(2) ? (__typeof__(set))extension_address(&machine, "clSetProgramSpecializationConstant")
                : NULL;
    printf("constant %d: %d\n", value,
           (set ? set : clSetProgramSpecializationConstant)(slot->handle, 1, sizeof value, &value));
}

static void create(struct program_slot *slot)
{
    const unsigned choice = pick(module ? 8 : 6);
    const char *source = choice < COUNT_OF(sources) ? sources[choice] : function;
    *slot = (struct program_slot){.references = 1};
    if (choice >= 6) {
        slot->kind = KIND_MODULE;
        slot->handle = clCreateProgramWithIL(machine.context, module, module_size, NULL);
        for (unsigned count = pick(3); count > 0; count--)
            set_constant(slot);
    } else {
        slot->kind = source == function ? KIND_OBJECT : KIND_SOURCE;
        slot->handle = clCreateProgramWithSource(machine.context, 1, &source, NULL, NULL);
    }
    printf("new program of kind %d\n", slot->kind);
    (slot->kind == KIND_OBJECT ? compile : build)(slot);
}

static bool is_free(const struct program_slot *slot)
{
    return slot->references == 0 && slot->kernels == 0;
}

static void keep_linked(cl_program linked)
{
    for (size_t i = 0; i < PROGRAMS; i++) {
        if (is_free(&programs[i])) {
            programs[i] =
                (struct program_slot){linked, KIND_LINKED, .references = 1, .built_for = ~0U};
            return;
        }
    }
    clReleaseProgram(linked);
}

/* In one thread, or in several at once. */
static void link_object(const struct program_slot *slot)
{
    struct threaded_link links[THREADS];
    const size_t count = pick(2) ? driver.threads : 1;
    for (size_t i = 0; i < count; i++)
        links[i] = (struct threaded_link){.object = slot->handle, .addend = (unsigned)i};
    link_together(&machine, links, count);
    for (size_t i = 0; i < count; i++) {
        printf("link %zu of %zu, header %u: %d", i + 1, count, header, links[i].status);
        if (links[i].status != CL_SUCCESS) {
            putchar('\n');
            continue;
        }
        cl_kernel kernel = make_kernel(links[i].linked, "k");
        printf(", writes ");
        print_value(&machine, 0, kernel);
        putchar('\n');
        print_kernel(&machine, kernel, links[i].linked);
        clReleaseKernel(kernel);
        if (i == 0)
            keep_linked(links[i].linked);
        else
            clReleaseProgram(links[i].linked);
    }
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
    return slot->kind != KIND_OBJECT && (driver.lists_anew || slot->builds < 2);
}

static void make_kernels(struct program_slot *slot)
{
    static const char *const names[] = {"k", "k", "other", "bare", "missing"};
    cl_kernel made[4] = {0};
    cl_int status = CL_SUCCESS;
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
    if (is_free(slot)) {
        create(slot);
    } else if (slot->references == 0) {
        return;
    } else if (action < 4 && slot->kind == KIND_SOURCE) {
        build(slot);
    } else if (action < 10) {
        if (slot->built_for && slot->kind != KIND_OBJECT)
            make_kernels(slot);
        else if (slot->built_for)
            link_object(slot);
    } else if (action < 11) {
        slot->references++;
        printf("retain: %d\n", clRetainProgram(slot->handle));
    } else {
        slot->references--;
        printf("release: %d\n", clReleaseProgram(slot->handle));
    }
    if (slot->references)
        print_program(&machine, slot->handle,
                      (has_sound_list(slot) ? WITH_KERNEL_LIST : 0U) |
                          (driver.keeps_old_logs && slot->builds > 1 ? 0U : WITH_LOG));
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
    if (action < 3 && strcmp(name, "k") == 0) {
        const cl_uint device =
            slot->program->built_for & 1 ? pick(machine.count) : machine.count - 1;
        printf("value: ");
        print_value(&machine, device, slot->handle);
        putchar('\n');
    } else if (action == 2 && driver.checks_kernels && driver.lists_anew) {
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

static void release_all(void)
{
    for (size_t i = 0; i < KERNELS; i++)
        while (kernels[i].handle && kernels[i].references-- > 0)
            clReleaseKernel(kernels[i].handle);
    for (size_t i = 0; i < PROGRAMS; i++)
        while (programs[i].references-- > 0)
            clReleaseProgram(programs[i].handle);
}

int main(int argc, char **argv)
{
    CHECK(argc != 3 && argc != 4);
    setvbuf(stdout, NULL, _IOLBF, 0);
    generator[2] = (unsigned short)strtoul(argv[1], NULL, 10);
    generator[0] = 0x330E;
    module = argc > 3 ? read_whole(argv[3], &module_size) : NULL;
    machine = open_machine(2);
    driver.checks_kernels = refuses_rebuild_under_kernels(&machine);
    driver.lists_anew = !device_is(&machine, "llvmpipe");
    driver.skips_rebuilds = extension_address(&machine, "clEnqueueReadGlobalVariableINTEL") != NULL;
    driver.keeps_old_logs = device_is(&machine, "Graphics");
    driver.threads = device_is(&machine, "Oclgrind") ? 1 : THREADS;

    mkdir("inc", 0777);
    edit_header(1);
    for (unsigned long step = strtoul(argv[2], NULL, 10); step > 0; step--) {
        const unsigned choice = pick(24);
        if (choice < 2)
            edit_header((pick(7) + 2) / 3);
        else if (choice < 12)
            step_program(&programs[pick(PROGRAMS)]);
        else
            step_kernel(&kernels[pick(KERNELS)]);
    }
    release_all();
    close_machine(&machine);
    free(module);
    return EXIT_SUCCESS;
}
