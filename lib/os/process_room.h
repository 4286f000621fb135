/* Whether the limits on the number of processes leave room for children. The limits are `ulimit -u`
 * and the cgroup's pids.max. Both count threads too, and a driver aborts if it cannot start a
 * thread. */
#ifndef CLCC_OS_PROCESS_ROOM_H
#define CLCC_OS_PROCESS_ROOM_H

/* Gives the name of the limit that is near. It gives NULL when there is room for a worker, and for
 * what the application may still start. */
const char *process_limit_near(void);

#endif
