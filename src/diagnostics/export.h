/* Diagnostics for programs. docs/commands.md describes the JSON, and docs/kernels.md the SARIF. */
#ifndef CLCC_DIAGNOSTICS_EXPORT_H
#define CLCC_DIAGNOSTICS_EXPORT_H

#include "diagnostics/collect.h"

/* Appends an object for each. */
void export_json(json_t *array, const struct collection *collection);

/* A whole SARIF 2.1.0 document, of that many programs. */
json_t *export_sarif(const struct collection *collections, size_t count);

#endif
