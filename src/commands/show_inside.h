/* `clcc show` with --resources, -E, -S or --emit. */
#ifndef CLCC_COMMANDS_SHOW_INSIDE_H
#define CLCC_COMMANDS_SHOW_INSIDE_H

#include "catalog/catalog.h"
#include "inspect/plain_files.h"

/* The form of `files` may be EMIT_NOTHING. */
enum exit_status show_inside(const stored_list *entries, bool with_resources,
                             struct plain_files *files);

#endif
