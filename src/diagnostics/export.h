/* Diagnostics for programs. docs/commands.md describes the JSON, and docs/kernels.md the SARIF. */
#ifndef CLCC_DIAGNOSTICS_EXPORT_H
#define CLCC_DIAGNOSTICS_EXPORT_H

#include "diagnostics/collect.h"

/* Appends an object for each. */
void export_json(json_t *array, const struct collection *collection);

/* A whole SARIF 2.1.0 document, of that many programs, with a result for each diagnostic in turn.
 * Paths inside the folder `root` are given as seen from there. With NULL they stay as they are. */
json_t *export_sarif(const struct collection *collections, size_t count, const char *root);

/* The path as seen from `root` if it lies inside, or else absolute. */
const char *path_under(const char *root, const char *path);

#endif
