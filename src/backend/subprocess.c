#include "backend/subprocess.h"

#include <errno.h>

#include "cli/environment.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "os/file.h"
#include "os/process.h"
#include "os/tool/files.h"
#include "os/tool/signals.h"

const char *subprocess_find(const char *name)
{
    struct span folders = span_of(environment_get(environment_saved(), "PATH"));
    for (struct span folder; span_split(&folders, ':', &folder);) {
        const char *path = tool_printf("%.*s/%s", SPAN_ARG(folder), name);
        if (path[0] == '/' && file_kind(path) == FILE_REGULAR && file_allows(path, MAY_RUN))
            return path;
    }
    return NULL;
}

void subprocess_add(name_list *command, const char *const *words)
{
    for (; *words; words++)
        TOOL_PUSH(command, *words);
}

static void take_output(int fd, struct buf *into)
{
    struct file_status status;
    const size_t before = into->size;
    const size_t size = file_status_fd(fd, &status) ? (size_t)status.stamp.size : 0;
    char *room = buf_reserve(into, size);
    need_memory(room != NULL);
    if (file_read_at(fd, room, size, 0) != (ptrdiff_t)size)
        die(EXIT_ENVIRONMENT, "cannot read a program's output: %s", strerror(errno));
    buf_resize(into, before + size);
    file_close(fd);
}

bool subprocess_run(name_list command, struct span input, struct buf *output, struct buf *errors)
{
    const struct passed_file files[] = {{file_in_memory(input), FILE_STDIN},
                                        {file_for_output(), FILE_STDOUT},
                                        {file_for_output(), FILE_STDERR}};
    TOOL_PUSH(&command, NULL);
    if (files[0].fd < 0 || files[1].fd < 0 || files[2].fd < 0)
        die(EXIT_ENVIRONMENT, "cannot start %s: %s", command.at[0], strerror(errno));
    const struct tied_end ended = command_run_tied(
        &(struct process_setup){command.at[0], command.at, environment_array(environment_saved()),
                                files, COUNT_OF(files), PROCESS_OWN_GROUP},
        tool.timeout_ns);
    const enum process_end end = ended.end;
    if (ended.error)
        die(EXIT_ENVIRONMENT, "cannot start %s: %s", command.at[0], strerror(ended.error));
    file_close(files[0].fd);
    take_output(files[1].fd, output);
    take_output(files[2].fd, errors);
    if (end == PROCESS_KILLED)
        buf_printf(errors, "error: %s was ended by a signal: %s\n", command.at[0],
                   signal_description(ended.code));
    if (end == PROCESS_LATE)
        buf_printf(errors, "error: %s timed out after %s\n", command.at[0],
                   format_duration(tool.timeout_ns));
    return end == PROCESS_SUCCEEDED;
}

/* ---- objdump ---- */

bool objdump_disassemble(struct span object, struct buf *text, struct error *why)
{
    const char *objdump = subprocess_find("objdump");
    if (!objdump)
        return fail(why, FAULT_ABSENT, "objdump was not found: install binutils");
    name_list command = {0};
    struct buf output = {0};
    struct buf errors = {0};
    subprocess_add(&command, NAME_LIST(objdump, "-dr", "--no-show-raw-insn", "--section=.text",
                                       "--section=.ltext", FILE_STANDARD_INPUT));
    const bool done = subprocess_run(command, object, &output, &errors);
    const char *listing = strstr(buf_text(&output), ">:\n");
    /* What comes before the first function only names the file. */
    while (listing && listing > output.data && listing[-1] != '\n')
        listing--;
    buf_add_text(text, listing ? listing : "");
    buf_free(&output);
    const struct span said = span_until(tool_keep(&errors).data, '\n');
    return done || fail(why, FAULT_INVALID, "%.*s", SPAN_ARG(said));
}
