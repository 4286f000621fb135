#include "pack/depfile.h"

#include "base/path.h"
#include "cli/tool.h"

#define NEVER_THERE "clcc-always-out-of-date"

void depfile_add(struct depfile *depfile, const char *path)
{
    path = path_tidy(&tool.arena, path);
    if (map_get(&depfile->seen, span_of(path)))
        return;
    need_memory(map_put(&depfile->seen, &tool.arena, span_of(path), depfile));
    TOOL_PUSH(&depfile->files, path);
}

bool depfile_can_name(const char *path)
{
    for (const char *at = path; *at; at++)
        if ((unsigned char)*at < ' ' || strchr(";=|*?[%\\\"'<>^&`\177", *at))
            return false;
    return path[0] != '~' && !span_ends(span_of(path), ")") && !span_ends(span_of(path), ":");
}

static void write_name(struct buf *out, const char *path)
{
    for (; *path; path++) {
        if (strchr(" #:$", *path))
            buf_add_char(out, *path == '$' ? '$' : '\\');
        buf_add_char(out, *path);
    }
}

struct span depfile_text(const struct depfile *depfile, const char *target)
{
    struct buf rule = {0};
    struct buf empty_rules = {0};
    bool all_named = true;
    write_name(&rule, target);
    buf_add_char(&rule, ':');
    VEC_EACH(file, &depfile->files) {
        const bool can = depfile_can_name(*file);
        if (!can)
            complain("warning: a dependency file cannot name %s, so %s will be rebuilt every time",
                     *file, target);
        if (!can && !all_named)
            continue;
        all_named &= can;
        buf_add_text(&rule, " \\\n ");
        write_name(&rule, can ? *file : NEVER_THERE);
        buf_add_char(&empty_rules, '\n');
        write_name(&empty_rules, can ? *file : NEVER_THERE);
        buf_add_text(&empty_rules, ":\n");
    }
    buf_add_char(&rule, '\n');
    buf_add(&rule, tool_keep(&empty_rules));
    return tool_keep(&rule);
}
