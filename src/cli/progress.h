/* One line of progress on stderr, if that is a terminal. See also tool_erase_progress. */
#ifndef CLCC_CLI_PROGRESS_H
#define CLCC_CLI_PROGRESS_H

#include <stddef.h>

void progress_show(size_t done, size_t total, const char *what);

#endif
