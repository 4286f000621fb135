#include "pack/c_array.h"

#include "base/words.h"

enum {
    LINE_SIZE = 1000
};

bool is_c_identifier(const char *text)
{
    static const char keywords[] =
        "auto break case char const continue default do double else enum extern float for goto if "
        "inline "
        "int long register restrict return short signed size_t sizeof static struct switch typedef "
        "union unsigned void volatile while";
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

void c_array_write_header(struct buf *out, const char *symbol)
{
    buf_printf(out, C_ARRAY_MARK ". */\n#ifndef CLCC_PACK_%s_H\n#define CLCC_PACK_%s_H\n\n", symbol,
               symbol);
    write_declarations(out, symbol);
    buf_add_text(out, "\n#endif\n");
}

/* One string: compilers take a list of numbers far more slowly. */
void c_array_write_source(struct buf *out, const char *symbol, struct span pack)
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
