#include "doctor/report.h"

#include <stdio.h>

#include "cli/json.h"
#include "cli/print.h"
#include "cli/tool.h"

static const char *const verdict_names[] = {"ok", "warning", "failed"};

static json_t *document, *checks; /* with --json */
static size_t counts[COUNT_OF(verdict_names)];

void checkup_check(enum verdict verdict, const char *subject, const char *finding, const char *cure)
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

void checkup_begin(void)
{
    document = tool.json ? json_object() : NULL;
    checks = document ? put_array(document, "checks") : NULL;
}

bool checkup_end(void)
{
    if (document)
        print_json(document);
    else
        printf("%s, %s\n", plural(counts[VERDICT_FAILED], "check failed", "checks failed"),
               plural(counts[VERDICT_WARNING], "warning", "warnings"));
    return counts[VERDICT_FAILED] == 0;
}
