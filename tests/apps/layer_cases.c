/* Plain OpenCL programs, each about one rule that the layer must keep. They print what they see.
 * usage: layer_cases NAME [COUNT] */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "answers.h"

enum {
    THREADS = 16
};

static const char *source = "#warning mind this\n__attribute__((reqd_work_group_size(1, 1, 1)))\n"
                            "kernel void k(global int *first) { first[0] = W; }\n";
static struct machine machine;
static unsigned long count;

static cl_program create(void)
{
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(machine.context, 1, &source, NULL, &status);
    CHECK(status);
    return program;
}

static cl_program built(const char *options)
{
    cl_program program = create();
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static void show(const char *label, cl_kernel kernel, cl_uint device)
{
    printf("%s ", label);
    print_value(&machine, device, kernel);
    putchar('\n');
}

/* Prints the label, and what the kernel writes on the devices from `first` to `last`. */
static void run(const char *label, cl_program program, cl_uint first, cl_uint last)
{
    cl_kernel kernel = make_kernel(program, "k");
    fputs(label, stdout);
    for (cl_uint device = first; device <= last; device++) {
        putchar(' ');
        print_value(&machine, device, kernel);
    }
    putchar('\n');
    clReleaseKernel(kernel);
}

static void queries(void)
{
    static const char *const all[] = {"-DW=1", "-DW=1 -cl-kernel-arg-info"};
    for (size_t i = 0; i < 2; i++) {
        cl_program program = built(all[i]);
        cl_kernel kernel = make_kernel(program, "k");
        print_program(&machine, program, WITH_KERNEL_LIST | WITH_LOG);
        print_kernel(&machine, kernel, program);
        clReleaseProgram(program);
        /* The kernel keeps its program. */
        print_kernel(&machine, kernel, program);
        show("value", kernel, 0);
        clReleaseKernel(kernel);
    }
}

static void rebuild(void)
{
    cl_program program = built("-DW=1");
    run("first", program, 0, 0);
    CHECK(clBuildProgram(program, 0, NULL, "-DW=2", NULL, NULL));
    run("second", program, 0, 0);
    if (refuses_rebuild_under_kernels(&machine)) {
        cl_kernel kernels[2];
        cl_uint made = 0;
        CHECK(clCreateKernelsInProgram(program, 2, kernels, &made));
        /* Rusticl 22.3 forgets to count clones. */
        cl_kernel clone = device_is(&machine, "llvmpipe") ? make_kernel(program, "k")
                                                          : clCloneKernel(kernels[0], NULL);
        while (made > 0)
            clReleaseKernel(kernels[--made]);
        printf("with a kernel %d\n", clBuildProgram(program, 0, NULL, "-DW=3", NULL, NULL));
        show("still", clone, 0);
        clReleaseKernel(clone);
    }
    clReleaseProgram(program);
}

static void subsets(void)
{
    const cl_device_id reversed[] = {machine.devices[1], machine.devices[0]};
    cl_program program = create();
    CHECK(clBuildProgram(program, 1, reversed, "-DW=1", NULL, NULL));
    print_program(&machine, program, WITH_KERNEL_LIST | WITH_LOG);
    run("second only", program, 1, 1);
    CHECK(clBuildProgram(program, 2, reversed, "-DW=2", NULL, NULL));
    print_program(&machine, program, WITH_KERNEL_LIST | WITH_LOG);
    run("both", program, 0, 1);
    clReleaseProgram(program);

    program = built("-DW=1");
    print_program(&machine, program, WITH_KERNEL_LIST | WITH_LOG);
    run("one cached", program, 0, 1);
    clReleaseProgram(program);
}

static atomic_int callbacks;

static void CL_CALLBACK use_in_callback(cl_program program, void *expected)
{
    cl_build_status status = CL_BUILD_NONE;
    clGetProgramBuildInfo(program, machine.devices[0], CL_PROGRAM_BUILD_STATUS, sizeof status,
                          &status, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    printf("callback: %s handle, status %d, %s\n", program == expected ? "own" : "another", status,
           kernel ? "a kernel" : "no kernel");
    clReleaseKernel(kernel);
    clReleaseProgram(built("-DW=9"));
    atomic_fetch_add(&callbacks, 1);
}

static void callback(void)
{
    cl_program program = create();
    CHECK(clBuildProgram(program, 0, NULL, "-DW=1", use_in_callback, program));
    printf("%d callback\n", atomic_load(&callbacks));
    clReleaseProgram(program);
}

static void compile_and_link(void)
{
    cl_int status = CL_SUCCESS;
    cl_program program = built("-DW=1");
    CHECK(clCompileProgram(program, 0, NULL, "-DW=5", 0, NULL, NULL, NULL, NULL));
    cl_program linked =
        clLinkProgram(machine.context, 0, NULL, NULL, 1, &program, NULL, NULL, &status);
    CHECK(status);
    run("linked", linked, 0, 0);
    clReleaseProgram(linked);
    clReleaseProgram(program);
}

static void global_variable(void)
{
    cl_int(CL_API_CALL * find)(cl_device_id, cl_program, const char *, size_t *, void **) = NULL;
    *(void **)&find = extension_address(&machine, "clGetDeviceGlobalVariablePointerINTEL");
    if (!find) {
        puts("no such extension");
        return;
    }
    source = "global int shared = 3; kernel void k(global int *o) { o[0] = shared; }";
    cl_program program = built("-cl-std=CL2.0");
    size_t size = 0;
    void *pointer = NULL;
    CHECK(find(machine.devices[0], program, "shared", &size, &pointer));
    *(int *)pointer = 8;
    printf("%zu bytes, ", size);
    run("value", program, 0, 0);
    clReleaseProgram(program);
}

static cl_program last_program;
static cl_kernel last_kernel;

static void release_late(void)
{
    const cl_int first = clReleaseProgram(last_program);
    printf("at exit %d %d\n", first, clReleaseKernel(last_kernel));
}

static void at_exit(void)
{
    last_program = built("-DW=1");
    last_kernel = make_kernel(last_program, "k");
    atexit(release_late);
}

static pthread_barrier_t start;

/* With `count` 1, all build the same; otherwise that many different programs. */
static void *build_together(void *index)
{
    char options[32];
    const int value = (int)(*(size_t *)index % count) + 1;
    snprintf(options, sizeof options, "-DW=%d", value);
    pthread_barrier_wait(&start);
    cl_program program = built(options);
    cl_kernel kernel = make_kernel(program, "k");
    clReleaseProgram(program);
    return kernel;
}

static void threads(void)
{
    pthread_t all[THREADS];
    size_t index[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        index[i] = i;
        CHECK(pthread_create(&all[i], NULL, build_together, &index[i]));
    }
    void *kernels[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(all[i], &kernels[i]);
    for (size_t i = 0; i < THREADS; i++) {
        CHECK(kernels_execute() && value_of(&machine, 0, kernels[i]) != (cl_int)(i % count) + 1);
        clReleaseKernel(kernels[i]);
    }
    puts("all right");
}

static long resident_kib(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    CHECK(!file || !fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchrnul(line, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

/* Handles get each other's addresses here. Prints the growth in KiB after the first tenth. */
static void rounds(void)
{
    long settled = 0;
    for (unsigned long i = 0; i < count; i++) {
        cl_program program = built(i % 2 ? "-DW=2" : "-DW=1");
        cl_kernel kernel = make_kernel(program, "k");
        clReleaseProgram(program);
        if (i < 20 && kernels_execute())
            CHECK(value_of(&machine, 0, kernel) != (cl_int)(i % 2) + 1);
        clReleaseKernel(kernel);
        if (i == count / 10)
            settled = resident_kib();
    }
    printf("%ld\n", resident_kib() - settled);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"queries", queries},   {"rebuild", rebuild},          {"subsets", subsets},
        {"callback", callback}, {"compile", compile_and_link}, {"variable", global_variable},
        {"exit", at_exit},      {"threads", threads},          {"rounds", rounds},
    };
    size_t i = 0;
    while (argc > 1 && i < sizeof cases / sizeof cases[0] && strcmp(argv[1], cases[i].name) != 0)
        i++;
    if (argc < 2 || i == sizeof cases / sizeof cases[0])
        return EXIT_FAILURE;
    count = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    machine = open_machine(2);
    cases[i].run();
    close_machine(&machine);
    return EXIT_SUCCESS;
}
