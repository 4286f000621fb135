#include "project/patterns.h"

#include <errno.h>

#include "base/path.h"
#include "cli/tool.h"
#include "os/file.h"
#include "os/tool/files.h"

static bool is_true_folder(const char *path)
{
    struct file_status status;
    return file_link_status(path, &status) && status.kind == FILE_FOLDER;
}

static void add_matches(name_list *files, const char *start, const char *pattern)
{
    const char *whole = path_join(&tool.arena, start, span_of(pattern));
    const struct span step = span_until(pattern, '/');
    const char *rest = span_end(step) + strspn(span_end(step), "/");
    name_list names = {0};
    if (file_kind(whole) == FILE_REGULAR) {
        TOOL_PUSH(files, path_tidy(&tool.arena, whole));
        return;
    }
    if (!*pattern || file_kind(start) != FILE_FOLDER)
        return;
    if (!span_has_any(step, "*?[")) {
        add_matches(files, path_join(&tool.arena, start, step), rest);
        return;
    }
    const bool is_deep = span_is(step, "**");
    if (!folder_list(start, &tool.arena, &names))
        die(EXIT_ENVIRONMENT, "cannot read the folder %s: %s", start, strerror(errno));
    if (is_deep)
        add_matches(files, start, *rest ? rest : "*");
    VEC_EACH(name, &names) {
        const char *path = path_join(&tool.arena, start, span_of(*name));
        if (span_starts(span_of(*name), ".") && *pattern != '.')
            continue;
        if (is_deep) {
            if (is_true_folder(path))
                add_matches(files, path, pattern);
        } else if (!pattern_matches(arena_copy(&tool.arena, step), *name)) {
            continue;
        } else if (*rest) {
            add_matches(files, path, rest);
        } else if (file_kind(path) != FILE_FOLDER) {
            TOOL_PUSH(files, path_tidy(&tool.arena, path));
        }
    }
}

name_list pattern_files(const char *pattern)
{
    name_list files = {0};
    add_matches(&files, *pattern == '/' ? "/" : ".", pattern + strspn(pattern, "/"));
    name_list_sort(&files);
    return files;
}
