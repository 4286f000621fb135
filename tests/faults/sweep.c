/* Builds through libclcc with a fault of inject.h at its first call, then at its second, and so on
 * until none is left, each time in a new process and on a new copy of ./before as $CLCC_DIR. The
 * kernel `k` must write VALUE, or the call must fail cleanly; nothing may leak; and the cache must
 * hold sound files only. Prints how many faults there were.
 *
 * usage: sweep KIND VALUE file|load NAME [OPTIONS] */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../examples/example.h"
#include "inject.h"
#include "store/store.h"

enum {
    STATUS_NO_FAULT_LEFT = 42
};

static struct machine machine;
static char **arguments;
static char fault[32];

static void expect(bool condition, const char *what, const char *detail)
{
    if (condition)
        return;
    fprintf(stderr, "with the fault %s: %s %s\n", fault, what, detail);
    _exit(EXIT_FAILURE);
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void check_value(cl_program program)
{
    cl_int value = -1;
    cl_kernel kernel = make_kernel(program, "k");
    cl_mem buffer = buffer_argument(machine.context, kernel, 0, sizeof value, &value);
    launch(machine.queues[0], kernel, 1, 1, buffer, sizeof value, &value);
    expect(value == strtol(arguments[2], NULL, 10), "a wrong value", "");
}

static _Noreturn void build(bool with_fault)
{
    clcc_report *report = NULL;
    cl_int status = CL_SUCCESS;
    const size_t descriptors = count_descriptors();
    faults_arm(with_fault ? fault : "");
    cl_program program = (strcmp(arguments[3], "load") == 0 ? clcc_load : clcc_build_file)(
        NULL, machine.context, 0, NULL, arguments[4], arguments[5], &report, &status);
    faults_arm(NULL);

    /* Trouble with the cache never fails a build. Trouble with memory or the source may. */
    const char *reason = clcc_report_reason(report, NULL);
    const bool excused = status == CL_OUT_OF_HOST_MEMORY ||
                         (faults_struck() && (strstr(reason, "k.cl") || strstr(reason, ".pack") ||
                                              strstr(reason, "headers")));
    expect(program ? status == CL_SUCCESS : with_fault && excused, "it failed:", reason);
    if (program)
        check_value(program);
    clcc_report_free(report);
    expect(faults_live_allocations() == 0, "memory has leaked", "");
    /* The fetch helper's may stay. */
    expect(count_descriptors() - descriptors <= (getenv("CLCC_REMOTE") != NULL),
           "a descriptor has leaked", "");
    _exit(with_fault && !faults_struck() ? STATUS_NO_FAULT_LEFT : EXIT_SUCCESS);
}

static int build_in_child(bool with_fault)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0)
        build(with_fault);
    CHECK(waitpid(child, &status, 0) != child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static bool check_item(const struct item *item, void *data)
{
    struct entry entry;
    struct error error;
    (void)data;
    if (item_is_record(item->kind)) {
        expect(entry_open(&entry, item->path, item->key, &error) && entry_check(&entry, &error),
               "a bad file:", error.text);
        entry_close(&entry);
    }
    return true;
}

int main(int argc, char **argv)
{
    CHECK(argc < 5);
    arguments = argv;
    faults_arm(NULL);
    machine = open_machine(1);
    const bool kills = strcmp(argv[1], "kill") == 0;
    for (unsigned n = 1;; n++) {
        snprintf(fault, sizeof fault, "%s:%u", argv[1], n);
        // NOLINTNEXTLINE(cert-env33-c): the test's own command
        CHECK(system("rm -rf \"$CLCC_DIR\" && cp -a before \"$CLCC_DIR\""));
        const int status = build_in_child(true);
        if (status == STATUS_NO_FAULT_LEFT) {
            printf("%u\n", n - 1);
            close_machine(&machine);
            return EXIT_SUCCESS;
        }
        expect(status == (kills ? -SIGKILL : EXIT_SUCCESS), "the process ended badly", "");
        expect(store_walk(getenv("CLCC_DIR"), "", check_item, NULL, NULL),
               "the cache cannot be read", "");
        /* A fault may leave a lock, but nothing that the next build would not cope with. */
        if (strcmp(argv[1], "memory") != 0)
            expect(build_in_child(false) == EXIT_SUCCESS, "the next build failed", "");
        const char *check = getenv("SWEEP_CHECK");
        // NOLINTNEXTLINE(cert-env33-c): the same
        expect(!check || system(check) == 0, "this failed:", check);
    }
}
