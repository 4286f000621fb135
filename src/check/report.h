/* A verdict for people: on the terminal, and in GitHub's annotations and summary. */
#ifndef CLCC_CHECK_REPORT_H
#define CLCC_CHECK_REPORT_H

#include "check/verdict.h"

enum report_detail {
    REPORT_QUIET, /* without the rows that have passed */
    REPORT_USUAL,
    REPORT_VERBOSE, /* also the findings that the baseline knows */
};

/* Prints each distinct finding to stderr. */
void report_findings(const struct verdict *verdict, enum report_detail detail);

/* Prints the table, what has changed, what was not checked, and the last line. */
void report_verdict(const struct verdict *verdict, enum report_detail detail, uint64_t elapsed_ns);

/* Gives the folder of the repository under GitHub Actions, and otherwise NULL. */
const char *github_workspace(void);

/* Under GitHub Actions, prints an annotation for each new finding, and adds to the step's summary.
 */
void report_to_github(const struct verdict *verdict, uint64_t elapsed_ns);

/* The sentence for a gap. */
const char *gap_text(const struct gap *gap);

#endif
