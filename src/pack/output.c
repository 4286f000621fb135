#include "pack/output.h"

#include "cli/print.h"
#include "os/tool/files.h"
#include "pack/c_array.h"

bool output_take(struct output *output, int option)
{
    if (option == 'o' && !*optarg)
        die_usage("-o needs a file");
    if (option == OPTION_C_ARRAY && !is_c_identifier(optarg))
        die_usage("--c-array needs a C identifier, not '%s'", optarg);
    if (option == 'o')
        output->path = optarg;
    if (option == OPTION_C_ARRAY)
        output->symbol = optarg;
    output->packer.strip_source |= option == OPTION_STRIP_SOURCE;
    return option == 'o' || option == OPTION_C_ARRAY || option == OPTION_STRIP_SOURCE;
}

static bool is_c_only(const struct output *output)
{
    return output->symbol && span_ends(span_of(output->path), ".c");
}

static const char *c_path(const struct output *output, char suffix)
{
    return tool_printf("%.*s.%c", (int)strlen(output->path) - (is_c_only(output) ? 2 : 0),
                       output->path, suffix);
}

/* A slip such as `-o *.cl` must not cost a source file. */
static void protect(const char *path, const char *magic)
{
    char start[64] = "";
    struct file_status status;
    if (!file_status(path, &status))
        return;
    const bool opened = file_read_start(path, start, sizeof start);
    if (!opened || (status.stamp.size > 0 && !span_starts(span_of(start), magic) &&
                    !span_ends(span_of(path), ".pack")))
        die_usage("%s is there already, and is not a file of clcc's: choose another -o", path);
}

void output_check(const struct output *output)
{
    if (!output->path && (output->symbol || output->packer.strip_source))
        die_usage("%s needs -o PACK", output->symbol ? "--c-array" : "--strip-source");
    if (output->path && !is_c_only(output))
        protect(output->path, PACK_MAGIC);
    if (output->symbol) {
        protect(c_path(output, 'c'), C_ARRAY_MARK);
        protect(c_path(output, 'h'), C_ARRAY_MARK);
    }
}

void write_whole_file(const char *path, struct span bytes)
{
    struct error error;
    if (!file_publish(path, bytes, PUBLISH_REPLACE, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
}

void output_write(struct output *output, json_t *document, bool quiet)
{
    struct buf pack = {0};
    struct buf text = {0};
    const struct pack_totals totals = packer_write(&output->packer, &pack);
    if (!is_c_only(output))
        write_whole_file(output->path, buf_span(&pack));
    if (output->symbol) {
        c_array_write_header(&text, output->symbol);
        write_whole_file(c_path(output, 'h'), tool_keep(&text));
        c_array_write_source(&text, output->symbol, buf_span(&pack));
        need_memory(!text.failed);
        write_whole_file(c_path(output, 'c'), buf_span(&text));
    }
    if (document) {
        json_t *object = put_object(document, "pack");
        put_text(object, "path", output->path);
        put_number(object, "programs", totals.programs);
        put_number(object, "entries", totals.entries);
        put_number(object, "size", pack.size);
    } else if (!quiet) {
        printf("%s: %s, %s, %s\n", escaped(output->path),
               plural(totals.programs, "program", "programs"),
               plural(totals.entries, "entry", "entries"), format_size(pack.size));
    }
    buf_free(&pack);
    buf_free(&text);
}
