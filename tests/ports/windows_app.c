/* An application for Windows. It takes the steps in order, and for each program prints the value
 * that its kernel `k(global int *)` writes, and the outcome. The log and the reason go to stderr.
 *
 *     build=FILE, bare=FILE, load=NAME    through the library, without it, and from a pack
 *     store=FILE                          build through the library, and launch nothing
 *     options=TEXT, pack=FILE             for the steps that follow
 *     enter=FOLDER, set=NAME=VALUE        change this process
 *     hold=FILE                           keep a file open, as a reader of the cache does */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "../apps/whole_file.h"

int wmain(int argc, wchar_t **argv);

static void run(const struct machine *machine, cl_program program, cl_int status,
                clcc_report *report)
{
    cl_int value = 0;
    if (report)
        fprintf(stderr, "%s%s\n", clcc_report_log(report, NULL), clcc_report_reason(report, NULL));
    if (!program) {
        printf("error %d\n", status);
        return;
    }
    cl_kernel kernel = make_kernel(program, "k");
    cl_mem buffer = buffer_argument(machine->context, kernel, 0, sizeof value, &value);
    launch(machine->queues[0], kernel, 1, 1, buffer, sizeof value, &value);
    printf("%d %s\n", value,
           report ? clcc_outcome_name(clcc_report_outcome(report, NULL)) : "bare");
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

/* The texts last as long as the program. */
static const char *narrow(const wchar_t *text)
{
    static char texts[1 << 16];
    static int used;
    char *bytes = texts + used;
    const int size =
        WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, (int)sizeof texts - used, NULL, NULL);
    CHECK(size == 0);
    used += size;
    return bytes;
}

int wmain(int argc, wchar_t **argv)
{
    const struct machine machine = open_machine(1);
    clcc_cache *cache = clcc_cache_open(NULL, 0, NULL);
    const char *options = NULL;
    _setmode(_fileno(stdout), _O_BINARY);
    for (int i = 1; i < argc; i++) {
        wchar_t *wide = argv[i] + wcscspn(argv[i], L"=");
        CHECK(*wide != L'=');
        *wide++ = L'\0';
        const char *step = narrow(argv[i]);
        const char *value = narrow(wide);
        clcc_report *report = NULL;
        cl_int status = CL_SUCCESS;
        if (strcmp(step, "options") == 0) {
            options = value;
        } else if (strcmp(step, "pack") == 0) {
            CHECK(clcc_cache_add_pack(cache, value, NULL));
        } else if (strcmp(step, "enter") == 0) {
            CHECK(!SetCurrentDirectoryW(wide));
        } else if (strcmp(step, "set") == 0) {
            CHECK(_wputenv(wide));
        } else if (strcmp(step, "hold") == 0) {
            CHECK(CreateFileW(wide, GENERIC_READ,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE);
        } else if (strcmp(step, "store") == 0) {
            CHECK(!clcc_build_file(cache, machine.context, 0, NULL, value, options, NULL, NULL));
        } else if (strcmp(step, "bare") == 0) {
            run(&machine, program_from_file(&machine, value, false, options), status, NULL);
        } else {
            cl_program program = (strcmp(step, "load") == 0 ? clcc_load : clcc_build_file)(
                cache, machine.context, 0, NULL, value, options, &report, &status);
            run(&machine, program, status, report);
            clcc_report_free(report);
        }
    }
    clcc_cache_close(cache);
    close_machine(&machine);
    return EXIT_SUCCESS;
}
