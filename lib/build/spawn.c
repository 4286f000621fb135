#include "build/spawn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/record.h"
#include "build/remote.h"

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

const char *spawn_find_tool(struct arena *arena, const struct cache *cache)
{
    const char *named = cache->settings.value[SETTING_TOOL].text;
    Dl_info self;
    if (getauxval(AT_SECURE))
        return NULL;
    if (cache->own_tool)
        return cache->own_tool;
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

static void write_inherited(struct buf *record, const char *const *patterns)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (span_matches(span_between(*variable, strchrnul(*variable, '=')), patterns))
            record_add_text(record, "variable", *variable);
}

static void write_setting(struct buf *record, const struct cache *cache, enum setting setting)
{
    const struct setting_value *value = &cache->settings.value[setting];
    const enum setting_type type = setting_type(setting);
    struct buf text = {0};
    buf_printf(&text, "%s=", setting_variable(setting));
    if (type == SETTING_TEXT || type == SETTING_SECRET)
        buf_add_text(&text, value->text);
    else if (type == SETTING_TIME)
        buf_printf(&text, "%" PRIu64 "ms", value->number / NS_PER_MS);
    else
        buf_printf(&text, "%" PRIu64, value->number);
    record_add_buf(record, "variable", &text);
    buf_free(&text);
}

void spawn_write_variables(struct buf *record, const struct cache *cache, const char *const *more)
{
    static const enum setting passed_on[] = {SETTING_MAX_SIZE, SETTING_COMPRESS,
                                             SETTING_KEEP_SOURCE, SETTING_SHARED, SETTING_CUBIN};
    write_inherited(record, common_variables);
    write_inherited(record, more);
    record_add_text(record, "variable", "CLCC_CONFIG=/dev/null");
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        write_setting(record, cache, passed_on[i]);

    struct buf text = {0};
    buf_printf(&text, "%s=", setting_variable(SETTING_PATH));
    VEC_EACH(shelf, &cache->shelves)
        if (shelf->path != cache->dir && !shelf->memory.data)
            buf_printf(&text, "%s:", shelf->path);
    record_add_buf(record, "variable", &text);
    buf_free(&text);
}

void spawn_write_remote_variables(struct buf *record, const struct cache *cache)
{
    for (enum setting setting = SETTING_REMOTE; setting <= SETTING_SIGNING_KEY; setting++)
        write_setting(record, cache, setting);
    write_inherited(record, (const char *const[]){"SSL_CERT_*", "CURL_CA_BUNDLE", NULL});
    if (remote_is_s3(cache->settings.value[SETTING_REMOTE].text))
        write_inherited(record, (const char *const[]){"AWS_*", NULL});
}

static bool set_up_files(posix_spawn_file_actions_t *actions, int channel)
{
    return (channel >= 0 ? posix_spawn_file_actions_adddup2(actions, channel, STDIN_FILENO)
                         : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null",
                                                            O_RDWR, 0)) == 0 &&
           posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO) == 0 &&
           posix_spawn_file_actions_addopen(actions, STDERR_FILENO, "/dev/null", O_RDWR, 0) == 0;
}

static bool spawn(pid_t *child, char *const *arguments, char *const *variables, int channel)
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
        set_up_files(&actions, channel) &&
        posix_spawn(child, arguments[0], &actions, &attributes, arguments, variables) == 0;
    if (has_attributes)
        posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

pid_t spawn_tool(const char *const *arguments, const struct buf *variables, int channel)
{
    struct arena arena = {0};
    VEC(char *) list = {0};
    struct cursor cursor = {.rest = buf_span(variables)};
    for (struct span variable; record_next_named(&cursor, "variable", &variable);)
        VEC_PUSH(&arena, &list, (char *)variable.data);
    VEC_PUSH(&arena, &list, NULL);
    pid_t child = 0;
    const bool started = !arena.failed && !variables->failed &&
                         spawn(&child, (char *const *)arguments, list.at, channel);
    arena_free(&arena);
    return started ? child : 0;
}

bool spawn_wait(pid_t child)
{
    /* An application that ignores SIGCHLD, or reaps all children, leaves no status to be had. */
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return status == 0;
}
