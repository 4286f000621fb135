/* What a check has found: a row for each program and variant, and in it a cell for each column of
 * the grid. The steps of a check, each in its own file:
 *
 *     results.c    builds -> cells
 *     baseline.c   cells <-> a file, and which of their findings are known
 *     verdict.c    cells -> their statuses, the distinct findings, and the totals
 *     report.c, documents.c   all that -> text and GitHub's forms, or JSON and SARIF
 *
 * Everything lives until the tool ends. */
#ifndef CLCC_CHECK_RESULTS_H
#define CLCC_CHECK_RESULTS_H

#include "diagnostics/collect.h"
#include "inspect/resources.h"
#include "project/grid.h"

/* From the least to the worst. */
enum finding_kind {
    FINDING_REMARK, /* any other line in the log of a build that has failed */
    FINDING_WARNING,
    /* These fail a check. */
    FINDING_SLOW,
    FINDING_SPILLS,
    FINDING_LAUNCH,
    FINDING_ERROR,
};

struct finding {
    enum finding_kind kind;
    struct diagnostic diagnostic; /* it always has a path */
    bool is_known;                /* to the baseline */
};

/* Equal for findings that say the same. */
struct span finding_identity(const struct finding *finding);

struct measured_kernel {
    struct resource_row row; /* of several with one name, the worst figures */
    struct position where;   /* if it spills, or may */
};

struct cell {
    const struct row *row;
    const struct column *column;
    const struct lane *lane; /* NULL if the program is not meant for this target */
    const char *obstacle;    /* why it was not checked, or NULL */
    text_list keys;          /* of its builds */
    uint64_t hits;
    uint64_t compile_ns; /* of the slowest build, whenever that was made */
    VEC(struct finding) findings;
    struct map finding_indices; /* by their identities */
    VEC(struct measured_kernel) kernels;
};

struct row {
    const struct project_item *item;
    const char *name;      /* no other row has it */
    const char *variant;   /* or NULL */
    struct position where; /* its file, or the command's line in the project */
    struct cell *cells;
};

struct results {
    const struct grid *grid;
    VEC(struct row *) rows;
    size_t *first_rows; /* of each item */
};

/* Builds and runs everything. The options need no parts, devices or functions. Unless `is_verbose`,
 * what a command prints is kept, and shown only if it fails. */
struct results results_gather(const struct grid *grid, struct batch_options options,
                              bool is_verbose);

/* Adds a finding of clcc's own. Without a path, `where` stands for the row's. */
struct finding *cell_add(struct cell *cell, enum finding_kind kind, struct position where,
                         const char *message);

#define CELLS_EACH(cell, results)                                                                  \
    VEC_EACH(each_row, &(results)->rows)                                                           \
        for (struct cell *cell = (*each_row)->cells;                                               \
             (cell) < (*each_row)->cells + (results)->grid->columns.count; (cell)++)

#endif
