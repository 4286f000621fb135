/* A matrix is a list of macros, each with several values. It stands for a request for each
 * combination of them. */
#ifndef CLCC_BUILD_MATRIX_H
#define CLCC_BUILD_MATRIX_H

#include "build/request.h"

enum {
    MAX_COMBINATIONS = 1024
};

/* Each axis is a `--matrix` value, as in "TILE=8,16". The last one varies fastest. Without any, the
 * list has only the request itself. It exits at a mistake. */
request_list matrix_expand(const struct request *request, const text_list *axes);

#endif
