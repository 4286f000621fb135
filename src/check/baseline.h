/* A baseline holds what a project's check has found at some time, so that later only what is new or
 * worse fails. docs/checking.md describes its file. */
#ifndef CLCC_CHECK_BASELINE_H
#define CLCC_CHECK_BASELINE_H

#include "check/results.h"

struct baseline;

/* It exits at a mistake. */
struct baseline *baseline_read(const char *path);

/* `earlier` may be NULL. Its records are kept for the cells that were not checked and, if the check
 * `is_partial`, for all other programs and targets. */
struct baseline *baseline_make(const struct results *results, const struct baseline *earlier,
                               bool is_partial);

struct span baseline_text(const struct baseline *baseline);

/* Gives a figure of a kernel, or FIGURE_UNKNOWN. */
uint64_t baseline_figure(const struct baseline *baseline, const struct cell *cell,
                         const char *kernel, enum figure figure);

/* Whether the cell was over its limit of time then too, and is not much slower now. */
bool baseline_excuses_time(const struct baseline *baseline, const struct cell *cell);

/* Gives the compiler that it was made with for that target, or NULL. */
const char *baseline_compiler(const struct baseline *baseline, const char *target);

struct change {
    const struct cell *cell;
    const char *kernel; /* or NULL */
    const char *what;   /* a figure's name in JSON, "compile_seconds" or "fixed" */
    double before;
    double after;
    const char *message; /* of the failure that is fixed, or NULL */
};

typedef VEC(struct change) change_list;

/* Marks the cell's errors, warnings and obstacles to a launch that are known, and appends what has
 * changed. */
void baseline_compare(const struct baseline *baseline, struct cell *cell, change_list *changes);

#endif
