#include "doctor/doctor.h"
#include "commands/commands.h"
#include "json.h"
#include "print.h"

static const char help[] =
    "usage: clcc doctor\n"
    "\n"
    "Checks the settings, the cache folder, the remote, the OpenCL loader and the drivers, then\n"
    "builds, reloads and runs a kernel on each device. Each fault comes with its cure. The status\n"
    "is 1 if any check fails; warnings do not count.\n"
    "\n"
    "Example: clcc doctor\n";

static const char *const verdict_names[] = {"ok", "warning", "failed"};

static json_t *checks; /* with --json */
static size_t counts[COUNT_OF(verdict_names)];

void report_check(enum verdict verdict, const char *subject, const char *finding, const char *cure)
{
    counts[verdict]++;
    if (checks) {
        json_t *object = append_object(checks);
        put_text(object, "status", verdict_names[verdict]);
        put_text(object, "subject", subject);
        put_text(object, "finding", finding);
        put_text(object, "cure", cure);
        return;
    }
    printf("%-8s %-9s %s\n", verdict_names[verdict], subject, escaped(finding));
    if (cure)
        printf("%-8s %-9s %s\n", "", "cure:", escaped(cure));
    fflush(stdout); /* the next check may be slow */
}

static enum exit_status run(int argc, char **argv)
{
    parse_common_options(argc, argv);
    expect_operands(argc, argv, 0, 0, "");
    json_t *document = tool.json ? json_object() : NULL;
    checks = document ? put_array(document, "checks") : NULL;

    check_cache();
    check_remote();
    check_drivers();
    check_devices();

    if (document)
        print_json(document);
    else
        printf("%s, %s\n", plural(counts[VERDICT_FAILED], "check failed", "checks failed"),
               plural(counts[VERDICT_WARNING], "warning", "warnings"));
    return counts[VERDICT_FAILED] ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_doctor = {
    "doctor", "check that everything works, and say how to mend it", help, run};
