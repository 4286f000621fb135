#include "flow/driver_options.h"

#include <errno.h>

#include "base/path.h"
#include "base/record.h"
#include "flow/work_groups.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/self.h"

/* ---- Embedded headers ---- */

enum {
    MOST_IN_MEMORY = 200 /* each takes one of the application's descriptors */
};

bool header_name_is_safe(struct span name)
{
    if (name.size == 0 || span_starts(name, "/") || span_ends(name, "/") ||
        memchr(name.data, '\0', name.size) || (PATHS_HAVE_DRIVES && span_has_any(name, "\\:")))
        return false;
    for (struct span step; span_split(&name, '/', &step);)
        if (span_is(step, ".."))
            return false;
    return true;
}

/* A path is noted before it is created, so that nothing is created that would not be removed. */
static bool remember_file(struct header_folder *folder, struct arena *arena, const char *path)
{
    return !arena->failed && VEC_PUSH(arena, &folder->made, path);
}

static bool write_header(struct header_folder *folder, struct arena *arena, struct span name,
                         struct span text)
{
    if (!header_name_is_safe(name))
        return false;
    for (size_t i = 0; i < name.size; i++) {
        const char *inner = name.data[i] == '/'
                                ? path_join(arena, folder->path, (struct span){name.data, i})
                                : NULL;
        if (inner && (!remember_file(folder, arena, inner) || !folder_create(inner, 0700, NULL)))
            return false;
    }
    const char *path = path_join(arena, folder->path, name);
    if (!remember_file(folder, arena, path))
        return false;
    const int fd = folder->files.count < MOST_IN_MEMORY ? temporary_file_create(path, text) : -1;
    if (fd < 0)
        return file_publish(path, text, PUBLISH_IF_ABSENT, NULL);
    if (VEC_PUSH(arena, &folder->files, fd))
        return true;
    file_close(fd);
    return false;
}

bool header_folder_create(struct header_folder *folder, struct arena *arena, struct span embedded)
{
    for (size_t i = 0; !folder->path && folder_for_temporary(i); i++)
        folder->path = temporary_folder_create(arena, folder_for_temporary(i), &folder->hold);
    struct cursor cursor = {.rest = embedded};
    bool done = folder->path != NULL;
    for (struct span header; done && record_next_named(&cursor, "header", &header);)
        done = write_header(folder, arena, record_get(header, "name"), record_get(header, "text"));
    return done;
}

static void header_folder_remove(struct header_folder *folder)
{
    while (folder->made.count) {
        const char *path = folder->made.at[--folder->made.count];
        if (!file_remove(path))
            folder_remove(path);
    }
    while (folder->files.count)
        file_close(folder->files.at[--folder->files.count]);
    if (folder->path) {
        folder_remove(folder->path);
        file_close(folder->hold);
    }
    folder->path = NULL;
}

/* ---- The options ---- */

#define SALT "-D__CLCC_"
/* PoCL gives argument info only when there are no options at all. The salt is an option, so it must
 * ask for that info. */
#define SALT_FOR_NO_OPTIONS "_ -cl-kernel-arg-info"

enum {
    /* Low numbers differ between processes. With a high one, the same options give the same string
     * in every process, and the driver's own cache still recognizes them. */
    FIRST_ALIAS_FD = 100
};

void driver_options_choose_aliases(struct options *options)
{
    VEC_EACH(item, &options->items)
        if (item->kind == OPTION_FOLDER &&
            (folder_is_doubtful(item->folder) || folder_needs_alias(item->value)) &&
            folder_aliases_work())
            item->folder = FOLDER_ALIASED;
}

static bool write_alias(struct driver_options *options, struct buf *text, const char *folder)
{
    struct folder_alias alias = {.folder = folder};
    alias.fd = folder_open_alias(folder, FIRST_ALIAS_FD, &options->arena, &alias.alias);
    /* A folder that is not there needs no option. */
    if (alias.fd < 0)
        return errno != EMFILE && errno != ENFILE && errno != ENOMEM;
    if (!VEC_PUSH(&options->arena, &options->aliases, alias)) {
        folder_close_alias(alias.fd);
        return false;
    }
    buf_printf(text, "-I%s", alias.alias);
    return true;
}

static bool write_header_folder(struct driver_options *options, struct buf *text,
                                struct span embedded)
{
    bool done = header_folder_create(&options->headers, &options->arena, embedded);
    if (done && folder_aliases_work())
        done = write_alias(options, text, options->headers.path);
    else if (done)
        buf_printf(text, "-I%s", options->headers.path);
    buf_add_char(text, ' ');
    return done;
}

static bool needs_salt(const struct build *build, enum options_use use)
{
    const struct target *target = build->plan->targets[0];
    /* A linker takes no -D, and a compiler that is no driver has no such cache. */
    if (build->uncached.reason == REASON_DISABLED || build->plan->recipe.stage == STAGE_LINK ||
        use == OPTIONS_FOR_OFFLINE)
        return false;
    /* Any include counts, even one that finds nothing: the driver may remember a header that is
     * gone. */
    return use == OPTIONS_FOR_OWN_FOLDER || target->has_variables ||
           (!target->vendor->dialect.notices_headers &&
            build->plan->scan.source.lexed.directives.count > 0);
}

static void write_salt(struct buf *text, const struct build *build, enum options_use use)
{
    const struct result *result = build->results.at[0];
    buf_printf(text, "%s" SALT "%s%s", text->size ? " " : "",
               digest_hex(use == OPTIONS_FOR_OWN_FOLDER ? digest_unique() : result->key).text,
               !build->plan->option_text && result->target->vendor->binary.has_arguments
                   ? SALT_FOR_NO_OPTIONS
                   : "");
}

/* Gives NULL unless clcc has added a folder, and the driver would warn about that. */
static const char *quiet_option(const struct build *build)
{
    const struct recipe *recipe = &build->plan->recipe;
    const struct target *target = build->plan->targets[0];
    /* A compile gets its embedded headers from the driver, and not through a folder. */
    const bool adds_folder = (recipe->file && !build->plan->is_module) ||
                             (recipe->embedded.size && recipe->stage == STAGE_BUILD);
    if (!adds_folder || !target->vendor->dialect.quiet_folder_option)
        return NULL;
    return target->vendor->dialect.quiet_folder_option(target->driver_version);
}

void driver_options_unsalt(struct buf *text)
{
    const size_t size = strlen(SALT) + DIGEST_DIGITS;
    for (char *salt; (salt = strstr(buf_text(text), SALT)) && strlen(salt) >= size;) {
        const char *after = salt + size;
        if (span_starts(span_of(after), SALT_FOR_NO_OPTIONS))
            after += strlen(SALT_FOR_NO_OPTIONS);
        salt -= salt > text->data && salt[-1] == ' ';
        memmove(salt, after, (size_t)(text->data + text->size - after));
        buf_resize(text, text->size - (size_t)(after - salt));
    }
}

bool driver_options_open(struct driver_options *options, const struct build *build,
                         enum options_use use)
{
    const bool for_source = use != OPTIONS_FOR_LOAD;
    *options = (struct driver_options){.text = build->plan->option_text};
    struct buf text = {0};
    struct span rest = span_of(build->plan->option_text);
    bool changed = for_source && build->plan->recipe.embedded.size &&
                   (build->plan->recipe.stage == STAGE_BUILD || use == OPTIONS_FOR_OFFLINE);
    bool done = !changed || write_header_folder(options, &text, build->plan->recipe.embedded);
    VEC_EACH(item, &build->plan->options.items) {
        if (item->kind != OPTION_FOLDER || item->folder != FOLDER_ALIASED)
            continue;
        buf_add(&text, span_between(rest.data, item->whole.data));
        rest = span_between(span_end(item->whole), span_end(rest));
        done &= write_alias(options, &text, item->value);
        changed = true;
    }
    const bool salted = for_source && needs_salt(build, use);
    const char *more = for_source ? quiet_option(build) : work_groups_load_option(build);
    if (changed || salted || more) {
        buf_add(&text, rest);
        if (more)
            buf_printf(&text, " %s", more);
        if (salted)
            write_salt(&text, build, use);
        options->text = arena_copy(&options->arena, buf_span(&text));
    }
    done &= !text.failed && !options->arena.failed;
    buf_free(&text);
    return done;
}

void driver_options_restore(const struct driver_options *options, struct buf *log)
{
    driver_options_unsalt(log);
    /* Replace the highest number first, because the alias with 1000 starts like the one with
     * 100. */
    for (size_t i = options->aliases.count; i-- > 0;)
        buf_replace(log, options->aliases.at[i].alias, options->aliases.at[i].folder);
}

void driver_options_close(struct driver_options *options)
{
    VEC_EACH(alias, &options->aliases)
        folder_close_alias(alias->fd);
    header_folder_remove(&options->headers);
    arena_free(&options->arena);
}
