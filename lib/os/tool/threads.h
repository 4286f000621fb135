/* Waiting for work that a driver has handed to threads of its own. */
#ifndef CLCC_OS_TOOL_THREADS_H
#define CLCC_OS_TOOL_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Waits until all other threads of this process are asleep: none runs, is ready to, or waits for a
 * disk. It returns false if that has not come about within `patience_ns`. */
bool threads_await_rest(uint64_t patience_ns);

#endif
