/* Builds a file, runs its kernel `k(global int *)` on each device, and prints a line for each:
 * the value that it wrote, and the outcome. A failed build prints "error CODE". The log goes to
 * stderr. With --bare it does not use libclcc, which makes it the oracle. Where nothing executes,
 * a hash of the kernel's code takes the value's place: see machine_code.h.
 *
 *     --bare            the plain OpenCL calls
 *     --binary          FILE is a driver's binary
 *     --string          read FILE here, and call clcc_build_source
 *     --pieces          the same, cut into strings with every kind of length
 *     --build-only      launch nothing, and print "built"
 *     --options STRING
 *     --devices 1,0     build for these devices of the context, and run on them
 *     --sub-devices     make the context from two sub-devices
 *     --cache-only, --read-only, --dir DIR     for clcc_cache_open
 *     --pack FILE, --in-memory                 add a pack to the cache, from the file or its bytes
 *     --load            FILE is a name, for clcc_load
 *     --local N, --global N                    the launch (default 1)
 *     --threads N       build in that many threads at once
 *     --setenv N=V      set a variable after a first build, and build again
 *     --print WHAT      also print: key, reason, attributes, argument, source */
#include <getopt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/example.h"
#include "machine_code.h"

enum {
    MAX_THREADS = 64
};

static struct {
    int bare, binary, string, pieces, sub_devices, cache_only, read_only, build_only, load,
        in_memory;
    const char *path, *options, *devices, *dir, *print, *pack;
    char *variable;
    size_t local, global, threads;
} asked = {.print = "", .local = 1, .threads = 1};

static struct machine machine;
static clcc_cache *cache;
static cl_device_id chosen[MAX_DEVICES];
static cl_uint chosen_count;
static char *text;
static size_t text_size;

struct attempt {
    pthread_t thread;
    cl_program program;
    clcc_report *report;
    cl_int status;
};

static void read_text(const char *path)
{
    FILE *file = fopen(path, "rbe");
    CHECK(!file || fseek(file, 0, SEEK_END));
    text_size = (size_t)ftell(file);
    text = calloc(1, text_size + 1);
    rewind(file);
    CHECK(!text || fread(text, 1, text_size, file) != text_size);
    fclose(file);
}

static void build_bare(struct attempt *attempt, const cl_device_id *devices)
{
    const char *bytes = text;
    if (asked.binary)
        attempt->program =
            clCreateProgramWithBinary(machine.context, 1, machine.devices, &text_size,
                                      (const unsigned char **)&bytes, NULL, &attempt->status);
    else
        attempt->program =
            clCreateProgramWithSource(machine.context, 1, &bytes, &text_size, &attempt->status);
    CHECK(attempt->status);
    attempt->status =
        clBuildProgram(attempt->program, chosen_count, devices, asked.options, NULL, NULL);

    static char log[1 << 22];
    clGetProgramBuildInfo(attempt->program, devices ? devices[0] : machine.devices[0],
                          CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
}

static void build_pieces(struct attempt *attempt, const cl_device_id *devices)
{
    /* Without a NUL; empty; NUL-terminated; a length that counts the NUL, twice. */
    const size_t quarter = text_size / 4;
    char *second = strndup(text + quarter, quarter);
    char *third = strndup(text + 2 * quarter, quarter);
    const char *const strings[] = {text, "", second, third, text + 3 * quarter};
    const size_t lengths[] = {quarter, 0, 0, quarter + 1, text_size - 3 * quarter + 1};
    attempt->program =
        clcc_build_source(cache, machine.context, chosen_count, devices, 5, strings, lengths,
                          asked.options, &attempt->report, &attempt->status);
    free(second);
    free(third);
}

static void *build(void *data)
{
    struct attempt *attempt = data;
    const cl_device_id *devices = chosen_count ? chosen : NULL;
    const char *const whole = text;
    if (asked.bare || asked.binary)
        build_bare(attempt, devices);
    else if (asked.load)
        attempt->program = clcc_load(cache, machine.context, chosen_count, devices, asked.path,
                                     asked.options, &attempt->report, &attempt->status);
    else if (asked.pieces)
        build_pieces(attempt, devices);
    else if (asked.string)
        attempt->program =
            clcc_build_source(cache, machine.context, chosen_count, devices, 1, &whole, &text_size,
                              asked.options, &attempt->report, &attempt->status);
    else
        attempt->program =
            clcc_build_file(cache, machine.context, chosen_count, devices, asked.path,
                            asked.options, &attempt->report, &attempt->status);
    return NULL;
}

static void print_extra(const struct attempt *attempt, cl_kernel kernel, cl_device_id device)
{
    char answer[256] = "none";
    const char *extra = answer;
    if (strcmp(asked.print, "key") == 0)
        extra = clcc_report_key(attempt->report, device);
    else if (strcmp(asked.print, "reason") == 0)
        extra = clcc_report_reason(attempt->report, device);
    else if (strcmp(asked.print, "source") == 0)
        extra = clcc_report_source(attempt->report);
    else if (strcmp(asked.print, "argument") == 0)
        clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof answer, answer, NULL);
    else if (attempt->report)
        extra = clcc_report_kernel_attributes(attempt->report, device, "k");
    else
        clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof answer, answer, NULL);
    printf(" %s", extra);
}

static void run_on(const struct attempt *attempt, cl_uint index)
{
    cl_int value = -1;
    cl_kernel kernel = make_kernel(attempt->program, "k");
    cl_mem buffer = buffer_argument(machine.context, kernel, 0, sizeof value, &value);
    launch(machine.queues[index], kernel, asked.global ? asked.global : asked.local, asked.local,
           buffer, sizeof value, &value);
    if (kernels_execute())
        printf("%d", value);
    else
        print_machine_code(kernel, machine.devices[index]);
    printf(" %s", attempt->report ? clcc_outcome_name(clcc_report_outcome(attempt->report,
                                                                          machine.devices[index]))
                                  : "bare");
    if (*asked.print)
        print_extra(attempt, kernel, machine.devices[index]);
    putchar('\n');
    if (buffer)
        clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
}

static void finish(struct attempt *attempt)
{
    fputs(clcc_report_log(attempt->report, NULL), stderr);
    if (attempt->status != CL_SUCCESS)
        printf("error %d\n", attempt->status);
    else if (asked.build_only)
        puts("built");
    for (cl_uint i = 0; attempt->status == CL_SUCCESS && !asked.build_only && i < machine.count;
         i++) {
        bool wanted = chosen_count == 0;
        for (cl_uint j = 0; j < chosen_count; j++)
            wanted |= chosen[j] == machine.devices[i];
        if (wanted)
            run_on(attempt, i);
    }
    if (attempt->program)
        clReleaseProgram(attempt->program);
    clcc_report_free(attempt->report);
}

static void build_and_run(void)
{
    struct attempt attempts[MAX_THREADS] = {0};
    for (size_t i = 0; i < asked.threads; i++)
        CHECK(pthread_create(&attempts[i].thread, NULL, build, &attempts[i]));
    for (size_t i = 0; i < asked.threads; i++)
        pthread_join(attempts[i].thread, NULL);
    for (size_t i = 0; i < asked.threads; i++)
        finish(&attempts[i]);
}

static void use_sub_devices(void)
{
    const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1,
                                                   CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_int status = CL_SUCCESS;
    close_machine(&machine);
    CHECK(clCreateSubDevices(machine.devices[0], halves, 2, machine.devices, &machine.count));
    machine.context = clCreateContext(NULL, machine.count, machine.devices, NULL, NULL, &status);
    for (cl_uint i = 0; status == CL_SUCCESS && i < machine.count; i++)
        machine.queues[i] = clCreateCommandQueue(machine.context, machine.devices[i], 0, &status);
    CHECK(status);
}

static void add_pack(void)
{
    clcc_report *report = NULL;
    if (asked.in_memory)
        read_text(asked.pack);
    const cl_int status = asked.in_memory
                              ? clcc_cache_add_pack_memory(cache, text, text_size, &report)
                              : clcc_cache_add_pack(cache, asked.pack, &report);
    CHECK((status == CL_SUCCESS) != (report == NULL));
    fputs(clcc_report_log(report, NULL), stderr);
    clcc_report_free(report);
}

static void parse_arguments(int argc, char **argv)
{
    static const struct option names[] = {
        {"bare", no_argument, &asked.bare, 1},
        {"binary", no_argument, &asked.binary, 1},
        {"string", no_argument, &asked.string, 1},
        {"pieces", no_argument, &asked.pieces, 1},
        {"sub-devices", no_argument, &asked.sub_devices, 1},
        {"cache-only", no_argument, &asked.cache_only, 1},
        {"read-only", no_argument, &asked.read_only, 1},
        {"build-only", no_argument, &asked.build_only, 1},
        {"load", no_argument, &asked.load, 1},
        {"in-memory", no_argument, &asked.in_memory, 1},
        {"pack", required_argument, NULL, 'k'},
        {"options", required_argument, NULL, 'o'},
        {"devices", required_argument, NULL, 'd'},
        {"dir", required_argument, NULL, 'c'},
        {"print", required_argument, NULL, 'p'},
        {"setenv", required_argument, NULL, 'e'},
        {"local", required_argument, NULL, 'l'},
        {"global", required_argument, NULL, 'g'},
        {"threads", required_argument, NULL, 't'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", names, NULL)) != -1;) {
        CHECK(option == '?');
        if (option == 'o')
            asked.options = optarg;
        else if (option == 'd')
            asked.devices = optarg;
        else if (option == 'c')
            asked.dir = optarg;
        else if (option == 'k')
            asked.pack = optarg;
        else if (option == 'p')
            asked.print = optarg;
        else if (option == 'e')
            asked.variable = optarg;
        else if (option == 'l')
            asked.local = strtoul(optarg, NULL, 10);
        else if (option == 'g')
            asked.global = strtoul(optarg, NULL, 10);
        else if (option == 't')
            asked.threads = strtoul(optarg, NULL, 10);
    }
    CHECK(optind + 1 != argc || asked.threads > MAX_THREADS);
    asked.path = argv[optind];
}

int main(int argc, char **argv)
{
    parse_arguments(argc, argv);
    machine = open_machine(MAX_DEVICES);
    if (asked.sub_devices)
        use_sub_devices();
    for (const char *digit = asked.devices; digit && *digit; digit++)
        if (*digit != ',')
            chosen[chosen_count++] = machine.devices[*digit - '0'];
    if (asked.bare || asked.binary || asked.string || asked.pieces)
        read_text(asked.path);
    if (asked.dir || asked.pack || asked.cache_only || asked.read_only)
        cache = clcc_cache_open(asked.dir,
                                (asked.cache_only ? CLCC_OPEN_CACHE_ONLY : 0U) |
                                    (asked.read_only ? CLCC_OPEN_READ_ONLY : 0U),
                                NULL);

    if (asked.pack)
        add_pack();

    build_and_run();
    if (asked.variable) {
        putenv(asked.variable);
        build_and_run();
    }
    clcc_cache_close(cache);
    close_machine(&machine);
    free(text);
    return EXIT_SUCCESS;
}
