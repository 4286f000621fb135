/* Builds a file and launches its kernels, each `(global int *)`, in the shapes given. For each it
 * prints the buffer's first element. Milliseconds up to the build's end and to the first result
 * go to the file that LAUNCHER_TIMES names.
 *
 * usage: launcher WAY FILE [STEP]...
 *
 *     WAY    source: the plain OpenCL calls; library: libclcc; binary: FILE is a driver's binary;
 *            save: as source, and write the binary to FILE.bin
 *     STEP   KERNEL:GLOBAL:LOCAL[:OFFSET]   a LOCAL of 0 leaves it to the driver
 *            =COMMAND                       run a shell command
 *            children                       print whether this process has any
 *            signals                        print how many SIGCHLD it has had
 *            keep                           release no kernel from here on
 *            record                         launch through command buffers from here on
 *            finish                         call clFinish
 *            exit, kill                     end at once: by exit(), or by SIGKILL
 *            again                          launch the last one 20 times, and print the best ms
 *
 * With LAUNCHER_SUBREAPER set, it adopts the orphans of its children. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../../examples/example.h"
#include "whole_file.h"

static struct machine machine;
static bool keeps_kernels;
static bool records;
static volatile sig_atomic_t child_signals;

struct range {
    char kernel[512];
    size_t global, local, offset;
};

static void save_binary(cl_program program, const char *path)
{
    char name[1024];
    size_t size = 0;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    char *bytes = malloc(size);
    CHECK(!bytes || clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    snprintf(name, sizeof name, "%s.bin", path);
    FILE *file = fopen(name, "wbe");
    CHECK(!file || fwrite(bytes, 1, size, file) != size || fclose(file));
    free(bytes);
}

static cl_program build(const char *way, const char *path)
{
    const char *options = getenv("LAUNCHER_OPTIONS");
    cl_int status = CL_SUCCESS;
    if (strcmp(way, "library") == 0) {
        cl_program program =
            clcc_build_file(NULL, machine.context, 0, NULL, path, options, NULL, &status);
        CHECK(status);
        return program;
    }
    cl_program program = program_from_file(&machine, path, strcmp(way, "binary") == 0, options);
    if (strcmp(way, "save") == 0)
        save_binary(program, path);
    return program;
}

static struct range parse_range(const char *text)
{
    struct range range = {0};
    size_t *const numbers[] = {&range.global, &range.local, &range.offset};
    char *rest = strchr(text, ':');
    CHECK(!rest);
    snprintf(range.kernel, sizeof range.kernel, "%.*s", (int)(rest - text), text);
    for (size_t i = 0; i < 3 && rest && *rest == ':'; i++)
        *numbers[i] = strtoul(rest + 1, &rest, 10);
    return range;
}

static void *extension(const char *name)
{
    cl_platform_id platform = NULL;
    CHECK(clGetDeviceInfo(machine.devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                          NULL));
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    CHECK(!function);
    return function;
}

/* The types are spelt out, since headers differ in theirs. */
static void record_and_run(cl_kernel kernel, const struct range *range)
{
    void *(*create)(cl_uint, const cl_command_queue *, const void *, cl_int *) =
        extension("clCreateCommandBufferKHR");
    cl_int (*command)(void *, void *, const void *, cl_kernel, cl_uint, const size_t *,
                      const size_t *, const size_t *, cl_uint, const void *, void *, void *) =
        extension("clCommandNDRangeKernelKHR");
    cl_int (*finalize)(void *) = extension("clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, void *, void *, cl_uint, const void *, void *) =
        extension("clEnqueueCommandBufferKHR");
    cl_int (*release)(void *) = extension("clReleaseCommandBufferKHR");
    cl_int status = CL_SUCCESS;
    void *buffer = create(1, machine.queues, NULL, &status);
    CHECK(status);
    CHECK(command(buffer, NULL, NULL, kernel, 1, &range->offset, &range->global, &range->local, 0,
                  NULL, NULL, NULL));
    CHECK(finalize(buffer));
    CHECK(enqueue(0, NULL, buffer, 0, NULL, NULL));
    CHECK(clFinish(machine.queues[0]));
    release(buffer);
}

static cl_int run(cl_program program, const struct range *range)
{
    const size_t size = (range->global + range->offset) * sizeof(cl_int);
    cl_int *zeros = calloc(1, size + 1);
    cl_int first = -1;
    cl_kernel kernel = make_kernel(program, range->kernel);
    cl_mem buffer = buffer_argument(machine.context, kernel, 0, size, zeros);
    if (records)
        record_and_run(kernel, range);
    else
        CHECK(clEnqueueNDRangeKernel(machine.queues[0], kernel, 1, &range->offset, &range->global,
                                     range->local ? &range->local : NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(machine.queues[0], buffer, CL_TRUE, range->offset * sizeof first,
                              sizeof first, &first, 0, NULL, NULL));
    clReleaseMemObject(buffer);
    if (!keeps_kernels)
        clReleaseKernel(kernel);
    free(zeros);
    return first;
}

static double best_of_many(cl_program program, const struct range *range)
{
    double best = 1e9;
    for (int i = 0; i < 20; i++) {
        const double start = now_ms();
        run(program, range);
        const double elapsed = now_ms() - start;
        best = elapsed < best ? elapsed : best;
    }
    return best;
}

static void count_signal(int number)
{
    (void)number;
    child_signals++;
}

/* False for a step that is a launch, or repeats one. */
static bool take_step(const char *step)
{
    if (step[0] == '=')
        CHECK(system(step + 1)); // NOLINT(cert-env33-c): the test's own command
    else if (strcmp(step, "children") == 0)
        puts(waitpid(-1, NULL, WNOHANG | __WALL) < 0 ? "childless" : "a child");
    else if (strcmp(step, "signals") == 0)
        printf("%d signals\n", (int)child_signals);
    else if (strcmp(step, "keep") == 0)
        keeps_kernels = true;
    else if (strcmp(step, "record") == 0)
        records = true;
    else if (strcmp(step, "finish") == 0)
        CHECK(clFinish(machine.queues[0]));
    else if (strcmp(step, "exit") == 0)
        exit(EXIT_SUCCESS);
    else if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
    else
        return false;
    return true;
}

int main(int argc, char **argv)
{
    CHECK(argc < 3);
    CHECK(getenv("LAUNCHER_SUBREAPER") && prctl(PR_SET_CHILD_SUBREAPER, 1) != 0);
    machine = open_machine(1);
    signal(SIGCHLD, count_signal);
    const double start = now_ms();
    cl_program program = build(argv[1], argv[2]);
    const double built = now_ms() - start;
    double first_result = 0;
    struct range range = {0};
    for (int i = 3; i < argc; i++) {
        fflush(stdout);
        if (take_step(argv[i]))
            continue;
        if (strcmp(argv[i], "again") == 0) {
            printf("%.3f\n", best_of_many(program, &range));
        } else {
            range = parse_range(argv[i]);
            printf("%d\n", run(program, &range));
            first_result = first_result > 0 ? first_result : now_ms() - start;
        }
    }
    const char *path = getenv("LAUNCHER_TIMES");
    FILE *times = path ? fopen(path, "ae") : NULL;
    CHECK(times && (fprintf(times, "%.3f %.3f\n", built, first_result) < 0 || fclose(times)));
    clReleaseProgram(program);
    close_machine(&machine);
    return EXIT_SUCCESS;
}
