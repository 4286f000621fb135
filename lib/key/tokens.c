#include "key/tokens.h"

#include "base/buf.h"
#include "base/limits.h"
#include "key/lexer.h"

static bool opens_number(const char *at, const char *end)
{
    return is_digit(*at) || (*at == '.' && at + 1 < end && is_digit(at[1]));
}

static const char *number_end(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        const bool exponent = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
        if (!exponent && *at != '.' && *at != '_' && !is_letter(*at) && !is_digit(*at))
            break;
    }
    return at;
}

/* After a quote that nothing closes, the rest of the line is no code, and has no literals. */
static struct token read_token(const char *at, const char *end, bool *unclosed)
{
    static const char *const long_marks[] = {"%:%:", "...", "##", "%:"};
    const bool opens = !*unclosed && (*at == '"' || *at == '\'');
    const char *close = opens ? lex_literal_end(at, end) : NULL;
    *unclosed |= opens && !close;
    if (close)
        return (struct token){.text = span_between(at, close), .kind = TOKEN_LITERAL};
    if (opens_number(at, end))
        return (struct token){.text = span_between(at, number_end(at, end)), .kind = TOKEN_OTHER};

    /* Non-ASCII bytes are letters of a folder's name far more often than they are blanks. */
    const char *stop = at;
    while (stop < end && ((unsigned char)*stop >= 0x80 || lex_word(stop, stop + 1).size))
        stop++;
    if (stop > at)
        return (struct token){.text = span_between(at, stop), .kind = TOKEN_NAME};

    size_t size = 1;
    for (size_t i = 0; i < COUNT_OF(long_marks) && size == 1; i++)
        if (span_starts(span_between(at, end), long_marks[i]))
            size = strlen(long_marks[i]);
    return (struct token){.text = {at, size}, .kind = TOKEN_OTHER};
}

size_t tokens_read(token_list *tokens, struct arena *arena, struct span text)
{
    bool unclosed = false;
    const char *end = span_end(text);
    for (const char *at = text.data; at < end;) {
        const char *start = (unsigned char)*at >= 0x80 ? at : lex_skip_blanks(at, end);
        while (start > at && (unsigned char)start[-1] >= 0x80 &&
               (start == end || start[-1] != '\n'))
            start--;
        if (start == end || *start == '\n' || tokens->count > MAX_MACRO_STEPS)
            return (size_t)(start - text.data);
        struct token token = read_token(start, end, &unclosed);
        token.spaced = start > at;
        if (!VEC_PUSH(arena, tokens, token))
            break;
        at = span_end(token.text);
    }
    return text.size;
}

struct span tokens_spell(const struct token *tokens, size_t count, struct arena *arena, bool escape)
{
    struct buf text = {0};
    for (size_t i = 0; i < count; i++) {
        const struct token *token = &tokens[i];
        if (i > 0 && token->spaced)
            buf_add_char(&text, ' ');
        for (size_t j = 0; j < token->text.size; j++) {
            const char c = token->text.data[j];
            if (escape && token->kind == TOKEN_LITERAL && (c == '"' || c == '\\'))
                buf_add_char(&text, '\\');
            buf_add_char(&text, c);
        }
    }
    const struct span spelling = span_of(arena_copy(arena, buf_span(&text)));
    arena->failed |= text.failed;
    buf_free(&text);
    return spelling;
}
