/* A crowd is several processes or threads that miss one key at the same time. One of them compiles,
 * and the others wait for its entry.
 *
 * Where that one leaves only a job, the next has the job done at once, and the rest wait a second
 * time. That need not be faster than compiling. So a process gives each such job about as long as
 * the build took, and stops waiting for them once that has cost it a second more than it has saved.
 */
#ifndef CLCC_FLOW_CROWD_H
#define CLCC_FLOW_CROWD_H

#include "flow/build.h"
#include "store/compile_lock.h"

/* Returns true if the miss has become a hit. After false, the caller may hold the lock, and must
 * release it once the entry has been stored. */
bool crowd_await(struct build *build, struct result *result, struct compile_lock *lock);

#endif
