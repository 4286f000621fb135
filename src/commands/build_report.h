/* What `clcc build` prints and writes, as its files come in and at its end. */
#ifndef CLCC_COMMANDS_BUILD_REPORT_H
#define CLCC_COMMANDS_BUILD_REPORT_H

#include "commands/build_options.h"
#include "diagnostics/collect.h"
#include "inspect/resources.h"
#include "runner/report.h"

struct build_report {
    struct build_command *command;
    uint64_t start_ns;
    enum exit_status status;
    struct reporter reporter;
    bool blamed_remote;
    bool lacks_output; /* a device could not give the form that was asked for */
    struct repeats repeats;
    resource_table resources;
    json_t *diagnostics;
};

struct build_report build_report_begin(struct build_command *command, uint64_t start_ns);

void build_report_worsen(struct build_report *report, enum exit_status status);

/* Prints those that it has not printed before. */
void build_report_diagnostics(struct build_report *report, struct collection *collection);

void build_report_unreadable(struct build_report *report, const char *path,
                             const struct error *error);

/* A batch's `finished`, whose data is the report. */
void build_report_file(const struct planned_file *file, const struct error *error, void *data);

/* Writes the outputs, and prints the totals. */
enum exit_status build_report_end(struct build_report *report);

#endif
