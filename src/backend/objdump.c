#include "backend/objdump.h"

#include "backend/subprocess.h"
#include "cli/tool.h"
#include "os/file.h"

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
