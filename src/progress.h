/* One line of progress on stderr, if that is a terminal. Hide it before printing anything else. */
#ifndef CLCC_PROGRESS_H
#define CLCC_PROGRESS_H

#include <stddef.h>

void progress_show(size_t done, size_t total, const char *what);
void progress_hide(void);

#endif
