/* Writing the file of a job, which is work that an application leaves to the worker. jobs/queue.h
 * tells where such files go.
 *
 * A job's JOBS section is a record with these fields:
 *
 *     kind          an enum job_kind
 *     driver        the path of the driver's library
 *     has-options   1, unless the options were NULL
 *     replace       1 if the entry that exists is damaged, or was refused
 *     variable      NAME=VALUE, for each variable that the worker gets: see vendor/variables.h
 *     device-memory for a look-ahead, the bytes of the device's memory, unless it is a CPU
 *
 * The job of a link has the inputs in its RCPE section: see link.h. */
#ifndef CLCC_FLOW_JOB_FILE_H
#define CLCC_FLOW_JOB_FILE_H

#include "flow/build.h"

/* Stores the job for a miss, in the place of any other job of that key. */
bool job_file_store_miss(const struct build *build, const struct result *result);

/* Records that the job has crashed or stalled the process that was to do it. */
void job_file_drop(const struct build *build, const struct result *result, const char *why);

/* Returns the descriptor of the job for a miss in memory, or -1. This one holds the source,
 * whatever the settings say. */
int job_file_in_memory(const struct build *build, const struct result *result);

/* Returns the descriptor of a job in memory that has no program, only the application and the
 * result's target, or -1. This is the only function here that calls the driver. */
int job_file_for_look_ahead(const struct build *build, const struct result *result,
                            struct digest key);

/* Stores a job that finishes the entry, unless the key has a job already. */
bool job_file_store_upgrade(const struct build *build, const struct result *result);

#endif
