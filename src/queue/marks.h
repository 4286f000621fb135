/* Pushing the entries that are marked for the remote (build/remote.h). An entry goes once no job is
 * left for it. A mark that meets trouble stays for a later process, and `clcc stats` has the cause.
 * Without the remote_push setting these do nothing. */
#ifndef CLCC_QUEUE_MARKS_H
#define CLCC_QUEUE_MARKS_H

#include <stdbool.h>

/* Whether marks_push would try any. */
bool marks_are_due(void);

/* It first waits for another process that is pushing. Trouble is a warning. */
void marks_push(void);

#endif
