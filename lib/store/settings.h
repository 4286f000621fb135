/* Settings: from the environment, then the user's clcc.conf, then the system's, then defaults.
 *
 * CLCC_CONFIG names one file to read in place of those two, or /dev/null for none.
 *
 * In a file, a setting that names files may use $NAME or ${NAME}, except in single quotes.
 *
 * Loading never fails for a bad line or value: it keeps the next source's value and describes
 * the fault in `problems`, which the tool prints and the library does not. A privileged
 * (AT_SECURE) process reads neither the environment nor the user's file.
 *
 * All text lives in the arena that settings_load is given. */
#ifndef CLCC_STORE_SETTINGS_H
#define CLCC_STORE_SETTINGS_H

#include <stdint.h>

#include "base/amount.h"
#include "base/arena.h"

enum setting {
    SETTING_DIR,
    SETTING_PATH,
    SETTING_MAX_SIZE,
    SETTING_DISABLE,
    SETTING_READONLY,
    SETTING_COMPRESS,
    SETTING_KEEP_SOURCE,
    SETTING_SHARED,
    SETTING_TRACE,
    SETTING_FINISH,
    SETTING_MACHINE_CODE,
    SETTING_LOOK_AHEAD,
    SETTING_PORTABLE,
    SETTING_TOOL,
    SETTING_LOCK_WAIT,
    SETTING_TRUSTED_OPTIONS,
    /* The remote's settings stay together, from here to the end, so that a loop can visit them. */
    SETTING_REMOTE,
    SETTING_REMOTE_TOKEN,
    SETTING_REMOTE_USER,
    SETTING_REMOTE_PASSWORD,
    SETTING_REMOTE_CA,
    SETTING_REMOTE_TIMEOUT,
    SETTING_REMOTE_PAUSE,
    SETTING_REMOTE_MAX_SIZE,
    SETTING_REMOTE_PUSH,
    SETTING_REMOTE_STRIP,
    SETTING_TRUSTED_KEYS,
    SETTING_SIGNING_KEY,
    SETTING_COUNT
};

enum setting_type {
    SETTING_TEXT,
    SETTING_SECRET, /* text that is never shown */
    SETTING_SIZE,
    SETTING_SWITCH,
    SETTING_TIME,
    SETTING_CHOICE, /* a word: `text` holds it, and `number` its position */
};

/* The choices of SETTING_FINISH. They say who does the work that is too slow to do while an
 * application waits. */
enum finish_mode {
    FINISH_BACKGROUND,
    FINISH_MANUAL,
    FINISH_INLINE,
};

struct setting_value {
    const char *text;   /* for SETTING_TEXT; "" when unset */
    uint64_t number;    /* bytes, nanoseconds, or 0 and 1 */
    const char *origin; /* "default", a variable's name, or FILE:LINE */
};

struct settings {
    struct setting_value value[SETTING_COUNT];
    VEC(const char *) files; /* where clcc.conf was looked for, the strongest last */
    VEC(const char *) problems;
};

/* What the trace setting holds when it is switched on and names no file. */
#define TRACE_TO_STDERR "stderr"

/* What keys start with, where a setting takes a key or a file of them. */
#define PUBLIC_KEY_PREFIX "ed25519:"
#define SECRET_KEY_PREFIX "ed25519-secret:"

/* Sets the defaults, except for the folder. Call this first. */
void settings_reset(struct settings *settings);

void settings_load(struct settings *settings, struct arena *arena);

/* Overrides one setting. An unusable value goes to `problems`. */
void settings_set(struct settings *settings, struct arena *arena, enum setting setting,
                  struct span value, const char *origin);

static inline bool settings_on(const struct settings *settings, enum setting setting)
{
    return settings->value[setting].number != 0;
}

const char *setting_name(enum setting setting);     /* "max_size" */
const char *setting_variable(enum setting setting); /* "CLCC_MAX_SIZE" */
enum setting_type setting_type(enum setting setting);

/* A setting's text without its credentials, for people and for files. */
const char *setting_shown(const struct settings *settings, struct arena *arena,
                          enum setting setting);

/* The same for any URL, however malformed. */
const char *url_shown(struct arena *arena, const char *url);

/* An environment variable's value. NULL when it is unset or empty, or the process is privileged. */
const char *settings_variable(const char *name);

/* Finds a setting by its name or its variable's name, in any letter case and with '-' for '_'. It
 * gives SETTING_COUNT for an unknown name. */
enum setting setting_find(struct span name);

#endif
