#include "build/driver_options.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd"
#define SALT "-D__CLCC_"
/* PoCL gives argument info when there are no options at all, and the salt is one. */
#define SALT_FOR_NO_OPTIONS "_ -cl-kernel-arg-info"

enum {
    /* Clear of the low numbers, so that the same options give the same string in every process
     * and the driver's own cache still knows them. */
    FIRST_ALIAS_FD = 100
};

void driver_options_claim_folders(struct options *options)
{
    VEC_EACH(item, &options->items)
        if (item->kind == OPTION_FOLDER && item->folder == FOLDER_AWKWARD &&
            access(DESCRIPTORS, X_OK) == 0)
            item->folder = FOLDER_ALIASED;
}

static bool write_alias(struct driver_options *options, struct buf *text, const char *folder)
{
    int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno != EMFILE && errno != ENFILE && errno != ENOMEM; /* no folder, no option */
    const int higher = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_ALIAS_FD);
    if (higher >= 0) {
        close(fd);
        fd = higher;
    }
    const struct folder_alias alias = {fd, arena_printf(&options->arena, DESCRIPTORS "/%d", fd),
                                       folder};
    if (!VEC_PUSH(&options->arena, &options->aliases, alias)) {
        close(fd);
        return false;
    }
    buf_printf(text, "-I%s", alias.alias);
    return true;
}

static bool write_header_folder(struct driver_options *options, struct buf *text,
                                struct span embedded)
{
    bool done = header_folder_create(&options->headers, &options->arena, embedded);
    if (done && access(DESCRIPTORS, X_OK) == 0)
        done = write_alias(options, text, options->headers.path);
    else if (done)
        buf_printf(text, "-I%s", options->headers.path);
    buf_add_char(text, ' ');
    return done;
}

static bool needs_salt(const struct build *build)
{
    const struct target *target = build->results.at[0]->target;
    /* A linker takes no -D. */
    if (build->uncached.reason == REASON_DISABLED || build->recipe.stage == STAGE_LINK)
        return false;
    /* Any include, found or not: the driver may remember a header that is gone. */
    return target->has_variables ||
           (!target->vendor->notices_headers && build->scan.source.lexed.directives.count > 0);
}

static void write_salt(struct buf *text, const struct build *build)
{
    const struct result *result = build->results.at[0];
    buf_printf(text, "%s" SALT "%s%s", text->size ? " " : "", digest_hex(result->key).text,
               !build->option_text && result->target->vendor->binary_has_arguments
                   ? SALT_FOR_NO_OPTIONS
                   : "");
}

void driver_options_unsalt(struct buf *text)
{
    const size_t size = strlen(SALT) + DIGEST_DIGITS;
    for (char *salt; (salt = strstr(buf_text(text), SALT)) && strnlen(salt, size) == size;) {
        const char *after = salt + size;
        if (span_starts(span_of(after), SALT_FOR_NO_OPTIONS))
            after += strlen(SALT_FOR_NO_OPTIONS);
        salt -= salt > text->data && salt[-1] == ' ';
        memmove(salt, after, (size_t)(text->data + text->size - after));
        buf_resize(text, text->size - (size_t)(after - salt));
    }
}

bool driver_options_open(struct driver_options *options, const struct build *build, bool for_source)
{
    *options = (struct driver_options){.text = build->option_text};
    struct buf text = {0};
    struct span rest = span_of(build->option_text);
    bool changed = for_source && build->recipe.embedded.size && build->recipe.stage == STAGE_BUILD;
    bool done = !changed || write_header_folder(options, &text, build->recipe.embedded);
    VEC_EACH(item, &build->options.items) {
        if (item->kind != OPTION_FOLDER || item->folder != FOLDER_ALIASED)
            continue;
        buf_add(&text, span_between(rest.data, item->whole.data));
        rest = span_between(span_end(item->whole), span_end(rest));
        done &= write_alias(options, &text, item->value);
        changed = true;
    }
    const bool salted = for_source && needs_salt(build);
    if (changed || salted) {
        buf_add(&text, rest);
        if (salted)
            write_salt(&text, build);
        options->text = arena_copy(&options->arena, buf_span(&text));
    }
    done &= !text.failed && !options->arena.failed;
    buf_free(&text);
    return done;
}

void driver_options_restore(const struct driver_options *options, struct buf *log)
{
    driver_options_unsalt(log);
    /* The highest first, since 100 is how 1000 starts. */
    for (size_t i = options->aliases.count; i-- > 0;)
        buf_replace(log, options->aliases.at[i].alias, options->aliases.at[i].folder);
}

void driver_options_close(struct driver_options *options)
{
    VEC_EACH(alias, &options->aliases)
        close(alias->fd);
    header_folder_remove(&options->headers);
    arena_free(&options->arena);
}
