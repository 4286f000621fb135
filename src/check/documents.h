/* A verdict for programs. docs/commands.md describes the JSON, and docs/checking.md the SARIF. */
#ifndef CLCC_CHECK_DOCUMENTS_H
#define CLCC_CHECK_DOCUMENTS_H

#include "check/verdict.h"

json_t *verdict_json(const struct verdict *verdict, uint64_t elapsed_ns);

/* Its paths are as seen from the folder `root`. */
json_t *verdict_sarif(const struct verdict *verdict, const char *root);

#endif
