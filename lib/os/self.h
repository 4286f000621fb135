/* What a process can ask about itself: who it is, and what its environment holds. */
#ifndef CLCC_OS_SELF_H
#define CLCC_OS_SELF_H

#include <stdlib.h>

#include "base/buf.h"
#include "base/hash.h"

/* It leads to the process's own program, even if that has been replaced since it started. */
#define PATH_OF_OWN_PROGRAM "/proc/self/exe"

long process_id(void);

/* The program's name, without its folder. */
const char *process_name(void);

/* Whether a file's status tells its owner. */
extern const bool files_have_owners;

/* The user whose rights the process has. */
uint32_t process_user(void);

/* Whether it has more rights than the user who started it, as a set-user-id program has. */
bool process_is_privileged(void);

/* Differs between calls, threads, processes and machines. It is not secret. */
struct digest digest_unique(void);

/* An environment variable's value. NULL when it is unset, or the process is privileged. */
const char *variable_get(const char *name);

#ifndef _WIN32
/* The first two return false when memory runs out. The second leaves a variable that is set as it
 * is. All are inline so that libclcc, which never changes the environment, does not even import
 * setenv. */
static inline bool variable_set(const char *name, const char *value)
{
    return setenv(name, value, 1) == 0;
}

static inline bool variable_set_default(const char *name, const char *value)
{
    return setenv(name, value, 0) == 0;
}

static inline void variable_unset(const char *name)
{
    unsetenv(name);
}
#else
bool variable_set(const char *name, const char *value);
bool variable_set_default(const char *name, const char *value);
void variable_unset(const char *name);
#endif

/* The environment as a driver reads it, and what separates the folders of a list there. Under Wine
 * the driver is the host's, and has the host's environment. */
const char *driver_variable(const char *name);
const char *driver_variable_at(size_t index);
char driver_list_separator(void);

/* Whether drivers here are those for Linux, as they are under Wine too. */
bool drivers_are_for_linux(void);

extern const struct usual_places {
    /* The variables that name the user's folders. */
    const char *home;
    const char *cache;
    const char *settings;
    /* The settings file of all users. NULL if the system has no place that only its administrator
     * can write to. */
    const char *common_settings;
} usual_places;

/* The environment's variable at `index`, as "NAME=value". Count up from 0 until it gives NULL. */
const char *variable_at(size_t index);

/* ---- The command line ----
 *
 * The command line that this process was started with, for code that has no main() to ask. */

/* Appends its words, each with a NUL after it. */
bool command_line_read(struct buf *words);

#endif
