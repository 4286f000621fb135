/* Running a command under a stand-in. This process is the host: it starts the command with the
 * stand-in as its only driver, and answers that driver's questions (stand_in/protocol.h) until the
 * command ends. The builds go through a batch, as files do. */
#ifndef CLCC_STAND_IN_HOST_H
#define CLCC_STAND_IN_HOST_H

#include "stand_in/tally.h"

struct stand_in_target {
    struct tally tally;
    const struct device *device; /* that builds are planned for */
};

typedef VEC(struct stand_in_target) stand_in_list;

/* Adds the names and files of one `--target`. It exits at one that has no sound description. */
void stand_ins_take(stand_in_list *list, const char *names);

/* Finds their compilers. One that has none is left to record, with a note to the user. */
void stand_ins_examine(stand_in_list *list);

/* Gives the device that is to run the kernels. `value` is that of -d, or NULL. It exits if there is
 * none. */
const struct device *stand_in_real_device(const char *value);

struct host_options {
    char **command;
    const struct device *real_device;
    bool keeps_home;
    bool force;
    size_t jobs;
    uint64_t timeout_ns;
    int output; /* the command's standard output */
    /* Called once for each program, when its build has ended. It may be NULL. */
    void (*built)(const struct build *build, void *data);
    void *data;
};

/* Fills in the target's tally. False, with errno set, if the command cannot be started. */
bool host_run(const struct host_options *options, struct stand_in_target *target);

#endif
