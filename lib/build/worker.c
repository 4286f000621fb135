#include "build/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/path.h"
#include "base/record.h"
#include "store/jobs.h"

static const char *const common_variables[] = {"HOME",
                                               "PATH",
                                               "TMPDIR",
                                               "XDG_CACHE_HOME",
                                               "LD_LIBRARY_PATH",
                                               "LIBRARY_PATH",
                                               "COMPILER_PATH",
                                               "ASAN_OPTIONS",
                                               "LSAN_OPTIONS",
                                               "TSAN_OPTIONS",
                                               "UBSAN_OPTIONS",
                                               NULL};

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *worker_find_tool(struct arena *arena, const struct cache *cache)
{
    const char *named = cache->settings.value[SETTING_TOOL].text;
    Dl_info self;
    if (getauxval(AT_SECURE))
        return NULL;
    if (*named)
        return is_program(named) ? named : NULL;

    /* In the build tree; in the installed tree, wherever that has been moved; where it was put. */
    if (dladdr(common_variables, &self) &&
        span_starts(span_of(path_leaf(self.dli_fname)), "libclcc")) {
        const char *here = path_absolute(arena, path_folder(arena, self.dli_fname));
        const char *beside = arena_printf(
            arena, "%s/%sclcc", here,
            strcmp(path_leaf(here), ".libs") == 0 ? "../" : path_between(arena, LIBDIR, BINDIR));
        if (beside[0] == '/' && !arena->failed && is_program(beside))
            return beside;
    }
    return is_program(BINDIR "/clcc") ? BINDIR "/clcc" : NULL;
}

void worker_write_variables(struct buf *record, const struct cache *cache,
                            const struct vendor *vendor)
{
    static const enum setting passed_on[] = {SETTING_MAX_SIZE, SETTING_COMPRESS,
                                             SETTING_KEEP_SOURCE, SETTING_SHARED, SETTING_CUBIN};
    for (char **variable = environ; variable && *variable; variable++) {
        const struct span name = span_between(*variable, strchrnul(*variable, '='));
        if (span_matches(name, common_variables) || span_matches(name, vendor->worker_variables))
            record_add_text(record, "variable", *variable);
    }

    struct buf text = {0};
    record_add_text(record, "variable", "CLCC_CONFIG=/dev/null");
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        buf_printf(&text, "%s=%" PRIu64, setting_variable(passed_on[i]),
                   cache->settings.value[passed_on[i]].number);
        record_add_buf(record, "variable", &text);
    }
    buf_printf(&text, "%s=", setting_variable(SETTING_PATH));
    VEC_EACH(shelf, &cache->shelves)
        if (shelf->path != cache->dir && !shelf->memory.data)
            buf_printf(&text, "%s:", shelf->path);
    record_add_buf(record, "variable", &text);
    buf_free(&text);
}

static bool spawn(pid_t *child, char *const *arguments, char *const *variables)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    const bool has_attributes = posix_spawnattr_init(&attributes) == 0;
    const bool started =
        has_attributes && posix_spawnattr_setsigdefault(&attributes, &all) == 0 &&
        posix_spawnattr_setsigmask(&attributes, &none) == 0 &&
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF |
                                                  POSIX_SPAWN_SETSIGMASK) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO) == 0 &&
        posix_spawn(child, arguments[0], &actions, &attributes, arguments, variables) == 0;
    if (has_attributes)
        posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

/* `key` may be NULL. */
static bool run_tool(const char *tool, const struct cache *cache, const struct vendor *vendor,
                     const char *key)
{
    struct arena arena = {0};
    struct buf record = {0};
    VEC(char *) variables = {0};
    worker_write_variables(&record, cache, vendor);
    struct cursor cursor = {.rest = buf_span(&record)};
    for (struct span variable; record_next_named(&cursor, "variable", &variable);)
        VEC_PUSH(&arena, &variables, (char *)variable.data);
    VEC_PUSH(&arena, &variables, NULL);

    char *const arguments[] = {(char *)tool, WORK_COMMAND, (char *)cache->dir, (char *)key, NULL};
    pid_t child = 0;
    int status = 0;
    const bool started = !arena.failed && !record.failed && spawn(&child, arguments, variables.at);
    /* An application that ignores SIGCHLD, or reaps all children, leaves no status to be had. */
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    buf_free(&record);
    arena_free(&arena);
    return started && status == 0;
}

bool worker_wake(const char *tool, const struct cache *cache, const struct vendor *vendor)
{
    const int fd = jobs_open_lock(cache->dir);
    const enum lock_state state = lock_peek(fd, JOBS_WORKER_LOCK);
    if (fd >= 0)
        close(fd);
    /* Without locks, every miss would start a worker of its own. */
    return state == LOCK_TAKEN || (state == LOCK_FREE && run_tool(tool, cache, vendor, NULL));
}

void worker_run(const char *tool, const struct cache *cache, const struct vendor *vendor,
                struct digest key)
{
    run_tool(tool, cache, vendor, digest_hex(key).text);
}
