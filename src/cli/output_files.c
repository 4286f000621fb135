#include "cli/output_files.h"

#include <stdio.h>

#include "cli/tool.h"
#include "os/folder.h"
#include "os/tool/files.h"

/* A file's identity -> what it is to the command. */
static struct map taken;

/* Empty for anything but a regular file. */
static struct span identity_of(const char *path)
{
    struct file_status status;
    if (!file_status(path, &status) || status.kind != FILE_REGULAR)
        return span_of("");
    return span_of(tool_printf("%llu %llu", (unsigned long long)status.stamp.device,
                               (unsigned long long)status.stamp.inode));
}

static void take(const char *path, const char *role)
{
    const struct span identity = identity_of(path);
    need_memory(!identity.size || map_put(&taken, &tool.arena, identity, (void *)role));
}

void input_note(const char *path)
{
    take(path, "an input of this command");
}

void input_note_headers(const struct scan *scan)
{
    VEC_EACH(node, &scan->nodes)
        if ((*node)->path && !(*node)->embedded)
            input_note((*node)->path);
}

/* A slip such as `-o *.cl` names a file that is not among the inputs. */
static const char *role_by_look(struct output_file file)
{
    char start[64] = "";
    const struct span suffix = span_of(strrchr(file.path, '.'));
    if (!file.mark)
        return span_matches(suffix,
                            NAME_LIST(".cl", ".clh", ".clcpp", ".ocl", ".h", ".hpp", ".inc"))
                   ? "a source file"
                   : NULL;
    return file_read_start(file.path, start, sizeof start) &&
                   (span_is(suffix, ".pack") || span_starts(span_of(start), file.mark))
               ? NULL
               : "there already, and is not a file of clcc's";
}

void output_file_check(struct output_file file)
{
    struct file_status status;
    if (!file_status(file.path, &status) || status.kind != FILE_REGULAR)
        return;
    const char *role = status.stamp.size ? role_by_look(file) : NULL;
    role = role ? role : map_get(&taken, identity_of(file.path));
    if (role)
        die_usage("%s is %s: choose another %s", file.path, role, file.option);
}

static bool is_open_as(const struct file_status *status, int fd)
{
    struct file_status open;
    return file_status_fd(fd, &open) && stamp_same_file(&open.stamp, &status->stamp);
}

static bool write_through(const char *path, struct span bytes, struct error *error)
{
    struct file_status status;
    const bool exists = file_status(path, &status);
    /* Such as /dev/stdout, which may lead to a file that the shell has opened for appending. */
    if (exists && is_open_as(&status, FILE_STDOUT))
        return (fflush(stdout) == 0 && file_write_fd(FILE_STDOUT, bytes)) ||
               fail_errno(error, "write", path);
    if (exists && status.kind != FILE_REGULAR)
        return file_overwrite(path, bytes) || fail_errno(error, "write", path);

    /* Only a link that leads somewhere can be resolved. */
    const bool dangles = !exists && file_link_status(path, &status);
    if (dangles && !file_overwrite(path, span_of("")))
        return fail_errno(error, "write", path);
    const bool is_link = file_link_status(path, &status) && status.kind == FILE_LINK;
    const char *real = is_link ? path_real(&tool.arena, path) : NULL;
    const bool done = file_publish(real ? real : path, bytes, PUBLISH_AS_BEFORE, error);
    if (!done && dangles && real)
        file_remove(real);
    return done;
}

void output_file_write(struct output_file file, struct span bytes)
{
    struct error error;
    output_file_check(file);
    if (!write_through(file.path, bytes, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    take(file.path, "another output of this command");
}
