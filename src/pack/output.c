#include "pack/output.h"

#include "backend/registry.h"
#include "base/buf.h"
#include "base/words.h"
#include "cli/output_files.h"
#include "cli/print.h"

/* ---- C arrays ----
 *
 * A pack as C: `const unsigned char SYMBOL[]` and `const size_t SYMBOL_size`. */

/* How both files start. */
#define C_ARRAY_MARK "/* Written by clcc"

enum {
    LINE_SIZE = 1000
};

/* The header is for C and C++, whose compilers give these names a meaning of their own. */
static bool is_c_identifier(const char *text)
{
    static const char keywords[] =
        "auto break case char const continue default do double else enum extern float for goto if "
        "inline int long register restrict return short signed sizeof static struct switch "
        "typedef union unsigned void volatile while alignas alignof asm bool constexpr false "
        "nullptr static_assert thread_local true typeof typeof_unqual "
        "and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield "
        "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "
        "friend mutable namespace new noexcept not not_eq operator or or_eq private protected "
        "public reinterpret_cast requires static_cast std template this throw try typeid typename "
        "using virtual xor xor_eq "
        "NULL max_align_t nullptr_t offsetof ptrdiff_t size_t wchar_t main linux unix i386 WIN32 "
        "WIN64";
    if (text[0] == '_' && (text[1] == '_' || (text[1] >= 'A' && text[1] <= 'Z')))
        return false;
    for (const char *at = text; *at; at++)
        if (!is_letter(*at) && *at != '_' && (at == text || !is_digit(*at)))
            return false;
    return *text && !words_hold(span_of(keywords), span_of(text));
}

static void write_declarations(struct buf *out, const char *symbol)
{
    buf_printf(out,
               "#include <stddef.h>\n\n"
               "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
               "/* For clcc_cache_add_pack_memory. */\n"
               "extern const unsigned char %s[];\n"
               "extern const size_t %s_size;\n\n"
               "#ifdef __cplusplus\n}\n#endif\n",
               symbol, symbol);
}

static void c_array_write_header(struct buf *out, const char *symbol)
{
    buf_printf(out, C_ARRAY_MARK ". */\n#ifndef CLCC_PACK_%s_H\n#define CLCC_PACK_%s_H\n\n", symbol,
               symbol);
    write_declarations(out, symbol);
    buf_add_text(out, "\n#endif\n");
}

/* One string: compilers take a list of numbers far more slowly. */
static void c_array_write_source(struct buf *out, const char *symbol, struct span pack)
{
    buf_add_text(out, C_ARRAY_MARK ". */\n");
    write_declarations(out, symbol);
    buf_printf(
        out,
        "\n#ifdef __GNUC__\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n#endif\n\n"
        "const size_t %s_size = %zu;\nconst unsigned char %s[] =\n\"",
        symbol, pack.size, symbol);
    for (size_t i = 0; i < pack.size; i++) {
        const unsigned char c = (unsigned char)pack.data[i];
        const char octal[] = {'\\', (char)('0' + (c >> 6)), (char)('0' + ((c >> 3) & 7)),
                              (char)('0' + (c & 7))};
        /* '?' could start a trigraph. */
        const bool plain = c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '?';
        buf_add(out, plain ? (struct span){pack.data + i, 1} : (struct span){octal, sizeof octal});
        if (i % LINE_SIZE == LINE_SIZE - 1)
            buf_add_text(out, "\"\n\"");
    }
    buf_add_text(out, "\";\n");
}

/* ---- The output ---- */

bool output_take(struct output *output, int option)
{
    if (option == 'o' && !*optarg)
        die_usage("-o needs a file");
    if (option == OPTION_C_ARRAY && !is_c_identifier(optarg))
        die_usage("--c-array needs a C identifier that compilers do not reserve, not '%s'", optarg);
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

void output_check_target(const struct output *output, const char *architecture)
{
    if (output->path && is_profile(architecture))
        die_usage("%s makes no code, so it cannot go into a pack", architecture);
}

void output_begin(struct output *output)
{
    struct error ignored;
    output_check(output);
    if (output->path)
        pack_open(&output->packer.replaced, output->path, (struct span){NULL, 0}, &ignored);
}

void output_write(struct output *output, json_t *document, FILE *stream)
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
    } else if (stream) {
        fprintf(stream, "%s: %s, %s\n", escaped(output->path), format_pack_totals(totals),
                format_size(pack.size));
    }
    buf_free(&pack);
    buf_free(&text);
}
