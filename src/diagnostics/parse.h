/* A build log, understood. The steps, each in its own file:
 *
 *     parse.c     one driver's text -> diagnostics, with the driver's names for files
 *     sources.c   those names -> the user's paths, and the text that was compiled
 *     collect.c   the logs of several devices -> one list
 *     render.c, export.c   that list -> text, JSON or SARIF
 *
 * Everything lives in the tool's arena. */
#ifndef CLCC_DIAGNOSTICS_PARSE_H
#define CLCC_DIAGNOSTICS_PARSE_H

#include <stdint.h>

#include "cli/tool.h"

enum severity {
    SEVERITY_TEXT, /* a line that was not understood, kept as it is */
    SEVERITY_REMARK,
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

struct position {
    const char *path; /* NULL: none */
    uint64_t line;    /* from 1; 0: none */
    uint64_t column;  /* in bytes, from 1; 0: none */
    struct span text; /* the line as it was compiled; NULL data where that is not known */
    bool is_virtual;  /* `path` is no file: source from memory, or "<command line>" */
};

typedef VEC(struct position) location_list;
typedef VEC(struct diagnostic) diagnostic_list;

struct diagnostic {
    enum severity severity;
    struct span message;
    const char *flag; /* "-Wmacro-redefined", or NULL */
    struct position where;
    location_list includers;  /* from the source inwards */
    VEC(struct span) excerpt; /* the driver's own: a source line, its marks, any suggestion */
    diagnostic_list notes;
    text_list devices;
};

/* Appends. It leaves out only lines that it knows to say nothing, such as "Linking done". */
void diagnostics_parse(struct span log, diagnostic_list *list);

/* "error" and so on; "text" for a line that was not understood. */
const char *severity_name(enum severity severity);

#endif
