#include "jobs/spawn.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/record.h"
#include "opencl/variables.h"
#include "os/folder.h"
#include "os/loaded.h"
#include "os/self.h"
#include "vendor/registry.h"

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
    return file_kind(path) == FILE_REGULAR && file_allows(path, MAY_RUN);
}

/* An application may lie in a folder to which others can write, such as /tmp. So a tool that has
 * only been found must be no less trustworthy than the file beside which it lies. */
static const char *tool_in(struct arena *arena, const char *folder, uint32_t trusted_owner)
{
    const char *path = path_real(arena, arena_printf(arena, "%s/clcc", folder));
    struct file_status status;
    return path && !arena->failed && strcmp(path_leaf(path), "clcc") == 0 && is_program(path) &&
                   file_status(path, &status) &&
                   (status.owner == trusted_owner || status.owner == process_user() ||
                    status.owner == 0)
               ? path
               : NULL;
}

/* The file may be in a flat folder, in an installed tree that has been moved, in an application's
 * own tree, or in the build tree. It may also have been replaced since it was loaded. */
static const char *tool_beside(struct arena *arena, const char *file)
{
    if (!file)
        return NULL;
    const char *here = path_folder(arena, file);
    const char *const ways[] = {strcmp(path_leaf(here), ".libs") == 0 ? ".." : ".",
                                path_between(arena, LIBDIR, BINDIR), "../bin"};
    struct file_status status = {0};
    if (!span_ends(span_of(file), " (deleted)"))
        file_status(file, &status);
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(ways) && !found; i++)
        found = tool_in(arena, arena_printf(arena, "%s/%s", here, ways[i]), status.owner);
    return found;
}

const char *spawn_find_tool(struct arena *arena, const struct cache *cache)
{
    const char *named = cache->settings.value[SETTING_TOOL].text;
    if (process_is_privileged())
        return NULL;
    if (cache->own_tool)
        return cache->own_tool;
    if (*named)
        return is_program(named) ? named : NULL;

    const char *found = tool_beside(arena, loaded_file_at(common_variables, arena));
    found = found ? found : tool_beside(arena, path_real(arena, PATH_OF_OWN_PROGRAM));
    return found ? found : is_program(BINDIR "/clcc") ? BINDIR "/clcc" : NULL;
}

const char *spawn_explain_failure(struct arena *arena, const struct cache *cache)
{
    const struct setting_value *named = &cache->settings.value[SETTING_TOOL];
    const char *found = spawn_find_tool(arena, cache);
    if (found)
        return arena_printf(arena, "%s did not do the job", found);
    if (process_is_privileged())
        return "a privileged process starts no clcc program";
    return *named->text
               ? arena_printf(arena, "%s, from %s, is not a program", named->text, named->origin)
               : "no clcc program was found beside the application or the library, or in " BINDIR;
}

static void write_inherited(struct buf *record, const char *const *patterns)
{
    const char *variable = NULL;
    for (size_t i = 0; (variable = variable_at(i)); i++)
        if (span_matches(span_until(variable, '='), patterns))
            record_add_text(record, "variable", variable);
}

void spawn_write_drivers_variables(struct buf *record, const struct vendor *vendor,
                                   enum variable_use use)
{
    struct arena arena = {0};
    const char *variable = NULL;
    for (size_t i = 0; (variable = variable_at(i)); i++) {
        const struct span name = span_until(variable, '=');
        if (span_matches(name, vendor->identity.code_variables) ||
            span_matches(name, vendor->identity.option_variables) ||
            span_matches(name, vendor->identity.folder_variables) ||
            span_matches(name, vendor->identity.worker_variables))
            record_add_text(record, "variable",
                            use == VARIABLES_TO_STORE ? variable_to_store(&arena, vendor, variable)
                                                      : variable);
    }
    record->failed |= arena.failed;
    arena_free(&arena);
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

static void write_loader(struct buf *record)
{
    struct arena arena = {0};
    loaded_libraries all = {0};
    loaded_all(0, &arena, &all);
    VEC_EACH(library, &all) {
        if (library->path[0] == '/' && span_matches(span_of(library->name), LOADER_PATTERNS)) {
            record_add_text(record, "variable",
                            arena_printf(&arena, LOADER_VARIABLE "=%s", library->path));
            break;
        }
    }
    record->failed |= arena.failed;
    arena_free(&arena);
}

void spawn_write_variables(struct buf *record, const struct cache *cache)
{
    static const enum setting passed_on[] = {SETTING_MAX_SIZE,        SETTING_COMPRESS,
                                             SETTING_KEEP_SOURCE,     SETTING_SHARED,
                                             SETTING_TRUSTED_OPTIONS, SETTING_MACHINE_CODE};
    write_inherited(record, common_variables);
    write_loader(record);
    record_add_text(record, "variable", "CLCC_CONFIG=" FILE_NULL);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        write_setting(record, cache, passed_on[i]);

    struct buf text = {0};
    buf_printf(&text, "%s=", setting_variable(SETTING_PATH));
    VEC_EACH(location, &cache->locations)
        if (location->path != cache->dir && !location->memory.data)
            buf_printf(&text, "%s:", location->path);
    record_add_buf(record, "variable", &text);
    buf_free(&text);
}

void spawn_write_remote_variables(struct buf *record, const struct cache *cache)
{
    for (enum setting setting = SETTING_REMOTE; setting <= SETTING_SIGNING_KEY; setting++)
        write_setting(record, cache, setting);
    write_inherited(record, (const char *const[]){"SSL_CERT_*", "CURL_CA_BUNDLE", "https_proxy",
                                                  "HTTPS_PROXY", "no_proxy", "NO_PROXY", NULL});
    if (remote_is_s3(cache->settings.value[SETTING_REMOTE].text))
        write_inherited(record, (const char *const[]){"AWS_*", NULL});
}

bool spawn_tool(struct process *process, const char *const *arguments, const struct buf *variables,
                int channel)
{
    struct arena arena = {0};
    VEC(char *) list = {0};
    struct cursor cursor = {.rest = buf_span(variables)};
    for (struct span variable; record_next_named(&cursor, "variable", &variable);)
        VEC_PUSH(&arena, &list, (char *)variable.data);
    VEC_PUSH(&arena, &list, NULL);
    const struct passed_file files[] = {
        {channel, FILE_STDIN}, {FILE_STDIN, FILE_STDOUT}, {-1, FILE_STDERR}};
    const struct process_setup setup = {arguments[0], arguments,       list.at,
                                        files,        COUNT_OF(files), PROCESS_UNNOTICED};
    const bool started = arena.failed || variables->failed ? false : process_start(process, &setup);
    arena_free(&arena);
    return started;
}

/* ---- The worker ---- */

const char *const work_manner_names[WORK_MANNER_COUNT] = {[WORK_QUEUED] = "queued",
                                                          [WORK_EARLY] = "early",
                                                          [WORK_GIVEN] = "given",
                                                          [WORK_AHEAD] = "ahead"};

enum process_end worker_start(const struct cache *cache, const struct vendor *vendor,
                              struct work_order order)
{
    struct arena arena = {0};
    struct buf variables = {0};
    struct process process;
    const struct digest_text key = digest_hex(order.key);
    const char *const arguments[] = {spawn_find_tool(&arena, cache),
                                     WORK_COMMAND,
                                     cache->dir,
                                     order.manner == WORK_ALL ? NULL : key.text,
                                     work_manner_names[order.manner],
                                     NULL};
    spawn_write_variables(&variables, cache);
    spawn_write_drivers_variables(&variables, vendor, VARIABLES_TO_PASS);
    /* A process that goes on in the background also pushes what it has stored. */
    if ((order.manner == WORK_ALL || order.manner == WORK_AHEAD) && remote_takes_pushes(cache))
        spawn_write_remote_variables(&variables, cache);
    const bool has_file = order.manner == WORK_GIVEN || order.manner == WORK_AHEAD;
    const bool started =
        arguments[0] && spawn_tool(&process, arguments, &variables, has_file ? order.file : -1);
    buf_free(&variables);
    arena_free(&arena);
    return started ? process_wait_at_most(&process, order.patience_ns) : PROCESS_FAILED;
}
