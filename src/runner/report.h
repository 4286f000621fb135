/* The one reporter of outcomes, for `clcc build` and `clcc warm`: a line or a JSON object for each,
 * and then the totals. */
#ifndef CLCC_RUNNER_REPORT_H
#define CLCC_RUNNER_REPORT_H

#include "cli/json.h"
#include "runner/runner.h"

/* One program on one target. JSON leaves out what is NULL. A row without a device is for a file
 * that could not be read, and prints no line. */
struct report_row {
    enum task_outcome outcome;
    struct digest key;
    const char *name; /* for people */
    const char *file;
    const char *variant;
    const char *application;
    const char *step;
    const char *device;
    const char *device_ids; /* with commas between them */
    const char *reason;
    const char *detail;
    bool is_trouble;    /* the detail is also worth a complaint */
    const char *origin; /* for that complaint, the key that the program was recorded under */
    const struct product *product;
    uint64_t elapsed_ns;
};

/* The row of a program that a job or an entry describes. `trouble` is NULL after a success. */
struct report_row report_row_of(const struct meta *meta, struct digest key,
                                enum task_outcome outcome, const char *trouble);

/* What a command calls some outcomes. */
struct report_column {
    const char *word;
    const char *json_word;
    unsigned outcomes; /* a bit for each */
};

/* Each list ends with a zeroed column. */
extern const struct report_column columns_of_files[], columns_of_recordings[], columns_of_jobs[];

/* Start from a zeroed one, and set the first group. */
struct reporter {
    const struct report_column *columns;
    int ids_width; /* 0 if the lines have no devices */
    bool quiet;

    uint64_t counts[TASK_OUTCOME_COUNT];
    json_t *results;
};

void report_row(struct reporter *reporter, const struct report_row *row);

/* Prints the totals, or adds them and the results to the document and prints that. The time is told
 * unless `start_ns` is 0. */
void report_end(struct reporter *reporter, json_t *document, uint64_t start_ns);

#endif
