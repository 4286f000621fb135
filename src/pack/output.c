#include "pack/output.h"

#include "cli/output_files.h"
#include "cli/print.h"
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

static struct output_file pack_file(const struct output *output)
{
    return (struct output_file){output->path, "-o", PACK_MAGIC};
}

static struct output_file c_file(const struct output *output, char suffix)
{
    const int stem = (int)strlen(output->path) - (is_c_only(output) ? 2 : 0);
    return (struct output_file){tool_printf("%.*s.%c", stem, output->path, suffix), "-o",
                                C_ARRAY_MARK};
}

void output_check(const struct output *output)
{
    if (!output->path && (output->symbol || output->packer.strip_source))
        die_usage("%s needs -o PACK", output->symbol ? "--c-array" : "--strip-source");
    if (output->path && !is_c_only(output))
        output_file_check(pack_file(output));
    if (output->symbol) {
        output_file_check(c_file(output, 'c'));
        output_file_check(c_file(output, 'h'));
    }
}

void output_write(struct output *output, json_t *document, bool quiet)
{
    struct buf pack = {0};
    struct buf text = {0};
    const struct pack_totals totals = packer_write(&output->packer, &pack);
    if (!is_c_only(output))
        output_file_write(pack_file(output), buf_span(&pack));
    if (output->symbol) {
        c_array_write_header(&text, output->symbol);
        output_file_write(c_file(output, 'h'), tool_keep(&text));
        c_array_write_source(&text, output->symbol, buf_span(&pack));
        need_memory(!text.failed);
        output_file_write(c_file(output, 'c'), buf_span(&text));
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
