#include "os/tool/files.h"

#include "base/path.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/windows/wide.h"

/* Gives what follows the pattern's first item if that matches the character, and else NULL. */
static const char *after_item(const char *pattern, char c)
{
    const char *end = *pattern == '[' ? strchr(pattern, ']') : NULL;
    if (!end)
        return *pattern == '?' || *pattern == c ? pattern + 1 : NULL;
    for (const char *at = pattern + 1; at < end; at++)
        if (*at == '-' ? c >= at[-1] && c <= at[1] : c == *at)
            return end + 1;
    return NULL;
}

bool pattern_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *star_took_until = text;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_took_until = text;
        } else if ((pattern = after_item(pattern, *text))) {
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_took_until;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool file_overwrite(const char *path, struct span bytes)
{
    const int fd = descriptor_of(open_shared(path, GENERIC_WRITE, CREATE_ALWAYS, 0));
    const bool done = fd >= 0 && file_write_fd(fd, bytes);
    file_close(fd);
    return done;
}

bool folder_allows_code(const char *path)
{
    (void)path;
    return true;
}

void tree_remove(const char *path)
{
    struct arena arena = {0};
    name_list names = {0};
    if (folder_list_unless_link(path, &arena, &names))
        VEC_EACH(name, &names)
            tree_remove(path_join(&arena, path, span_of(*name)));
    if (!file_remove(path))
        folder_remove(path);
    arena_free(&arena);
}
