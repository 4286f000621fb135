#include "key/lexer.h"

#include <stdint.h>

#include "base/buf.h"
#include "base/limits.h"

/* ---- Splicing ---- */

static const char *find_byte(const char *from, const char *end, char byte)
{
    const char *found = memchr(from, byte, (size_t)(end - from));
    return found ? found : end;
}

static char trigraph_at(const char *at, const char *end)
{
    static const char third[] = "=/'()!<>-";
    static const char meaning[] = "#\\^[]|{}~";
    if (end - at < 3 || at[0] != '?' || at[1] != '?')
        return '\0';
    const char *found = memchr(third, at[2], sizeof third - 1);
    return (char)(found ? meaning[found - third] : '\0');
}

struct span splice_trigraphs(struct span text, struct arena *arena)
{
    const char *end = span_end(text);
    const char *at = find_byte(text.data, end, '?');
    while (at < end && !trigraph_at(at, end))
        at = find_byte(at + 1, end, '?');
    char *copy = at < end ? arena_reserve(arena, text.size) : NULL;
    if (!copy)
        return text;

    char *out = copy;
    for (at = text.data; at < end; out++) {
        const char meaning = trigraph_at(at, end);
        *out = (char)(meaning ? meaning : *at);
        at += meaning ? 3 : 1;
    }
    return span_between(copy, out);
}

static struct span mend_line_ends(struct span text, struct arena *arena)
{
    const char *end = span_end(text);
    char *copy = NULL;
    for (const char *at = text.data; (at = find_byte(at, end, '\r')) < end; at++) {
        if ((at + 1 < end && at[1] == '\n') || (at > text.data && at[-1] == '\n'))
            continue;
        if (!copy) {
            copy = arena_reserve(arena, text.size);
            if (!copy)
                return text;
            memcpy(copy, text.data, text.size);
        }
        copy[at - text.data] = '\n';
    }
    return copy ? (struct span){copy, text.size} : text;
}

/* Where the line goes on if the backslash continues it, else NULL. clang allows blanks after it. */
static const char *continuation(const char *backslash, const char *end)
{
    const char *at = backslash + 1;
    while (at < end && *at != '\n' && is_space(*at))
        at++;
    if (at == end || *at != '\n')
        return NULL;
    const bool lf_cr = at[-1] != '\r' && at + 1 < end && at[1] == '\r';
    return at + (lf_cr ? 2 : 1);
}

static const char *next_splice(const char *at, const char *end)
{
    while ((at = find_byte(at, end, '\\')) < end && !continuation(at, end))
        at++;
    return at;
}

struct span splice_lines(struct span text, struct arena *arena)
{
    text = mend_line_ends(text, arena);
    const char *end = span_end(text);
    const char *splice = next_splice(text.data, end);
    char *copy = splice < end ? arena_reserve(arena, text.size) : NULL;
    if (!copy)
        return text;

    char *out = copy;
    size_t owed = 0;
    for (const char *at = text.data;; splice = next_splice(at, end)) {
        const char *line_end = owed ? find_byte(at, splice, '\n') : splice;
        out = span_put(out, span_between(at, line_end));
        if (line_end < splice) {
            memset(out, '\n', owed);
            out = span_put(out + owed, span_between(line_end, splice));
            owed = 0;
        }
        if (splice == end)
            return span_between(copy, out);
        at = continuation(splice, end);
        owed++;
    }
}

/* ---- The lexer ---- */

struct lexer {
    const char *start;
    const char *end;
    struct arena *arena;
    struct lexed *lexed;
    const char *define_name; /* of the latest #define */
    const char *define_end;  /* of its line; worked out when first needed */
    const char *checked_end; /* of the latest line that distrust_open_comment looked at */
    uint64_t read_ahead;     /* bytes that may be read again */
    bool wary;               /* comments and strings no longer hide anything */
};

const char *const *const lex_time_macros = NAME_LIST("__DATE__", "__TIME__", "__TIMESTAMP__");
const char *const *const lex_path_macros =
    NAME_LIST("__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__builtin_FILE", "__builtin_FILE_NAME",
              "__builtin_source_location");
const char *const *const lex_probes =
    NAME_LIST("__has_include", "__has_include_next", "__has_embed");

static bool is_word_byte(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || c == '$';
}

/* clang also takes NUL and Unicode spaces as blanks. Taking every non-ASCII byte for one can
 * only find more directives. */
static bool is_blank(char c)
{
    return c != '\n' && (is_space(c) || c == '\0' || (unsigned char)c >= 0x80);
}

static const char *line_end(const char *at, const char *end)
{
    const char *found = memchr(at, '\n', (size_t)(end - at));
    return found ? found : end;
}

const char *lex_comment_end(const char *at, const char *end)
{
    if (at[1] == '/')
        return line_end(at, end);
    for (at += 2; end - at > 1 && (at = memchr(at + 1, '/', (size_t)(end - at - 1)));)
        if (at[-1] == '*')
            return at + 1;
    return end;
}

static bool opens_comment(const char *at, const char *end)
{
    return end - at >= 2 && at[0] == '/' && (at[1] == '*' || at[1] == '/');
}

const char *lex_skip_blanks(const char *at, const char *end)
{
    while (at < end && (is_blank(*at) || opens_comment(at, end)))
        at = is_blank(*at) ? at + 1 : lex_comment_end(at, end);
    return at;
}

const char *lex_literal_end(const char *at, const char *end)
{
    const char quote = *at;
    while (++at < end && *at != '\n') {
        if (*at == quote)
            return at + 1;
        if (*at == '\\' && at + 1 < end && at[1] != '\n')
            at++;
    }
    return NULL;
}

struct span lex_word(const char *at, const char *end)
{
    const char *stop = at;
    while (stop < end && is_word_byte(*stop))
        stop++;
    return span_between(at, stop);
}

/* Counts a look from `at` to `stop`, and gives that. */
static const char *ahead(struct lexer *lexer, const char *at, const char *stop)
{
    lexer->read_ahead += (uint64_t)(stop - at);
    return stop;
}

static const char *skip_blanks(struct lexer *lexer, const char *at)
{
    return ahead(lexer, at, lex_skip_blanks(at, lexer->end));
}

static const char *literal_end(struct lexer *lexer, const char *at)
{
    const char *close = lex_literal_end(at, lexer->end);
    ahead(lexer, at, close ? close : line_end(at, lexer->end));
    return close;
}

static bool is_tired(struct lexer *lexer)
{
    const uint64_t size = (uint64_t)(lexer->end - lexer->start);
    lexer->lexed->too_tangled |= lexer->read_ahead > MAX_LEXER_PASSES * (size + (1 << 20));
    return lexer->lexed->too_tangled;
}

bool lex_leaves_comment_open(struct span line)
{
    const char *last = NULL;
    for (const char *found; (found = span_find(line, "/*"));) {
        last = found;
        line = span_between(found + 2, span_end(line));
    }
    return last && !span_find(line, "*/");
}

/* For a line that compilers may split into tokens in different ways: if a comment could open on
 * it and stay open, there is no telling which of the following lines are code. */
static void distrust_open_comment(struct lexer *lexer, const char *at)
{
    if (at < lexer->checked_end)
        return;
    lexer->checked_end = line_end(at, lexer->end);
    lexer->wary |= lex_leaves_comment_open(span_between(at, lexer->checked_end));
}

/* Records the operand at `at`, and returns where to go on. */
static const char *add_operand(struct lexer *lexer, const char *at, enum include_use use)
{
    struct directive directive = {FORM_COMPUTED, use, span_between(at, lexer->end), lexer->start};
    const char *stop = ahead(lexer, at, line_end(at, lexer->end));
    if (at == stop)
        return at;
    if (*at == '"' || *at == '<') {
        const char *close = memchr(at + 1, *at == '"' ? '"' : '>', (size_t)(stop - at - 1));
        if (!close)
            return at;
        directive.form = *at == '"' ? FORM_QUOTED : FORM_ANGLED;
        directive.operand = span_between(at + 1, close);
        if (close[-1] == '\\')
            lexer->lexed->hidden_read = "an escaped quote in a header's name";
        /* In a dead branch <...> is ordinary tokens, and these would open comments or strings. */
        if (span_has_any(directive.operand, "*'\"") || span_find(directive.operand, "//"))
            distrust_open_comment(lexer, at);
        at = close + 1;
    }
    VEC_PUSH(lexer->arena, &lexer->lexed->directives, directive);
    return at;
}

static bool starts_line(const struct lexer *lexer, const char *at)
{
    while (at > lexer->start && is_blank(at[-1]))
        at--;
    return at == lexer->start || at[-1] == '\n' ||
           (at - lexer->start >= 2 && at[-2] == '*' && at[-1] == '/');
}

/* `at` follows the '#' or '%:'. */
static const char *lex_directive(struct lexer *lexer, const char *at)
{
    struct lexed *lexed = lexer->lexed;
    const struct span name = lex_word(skip_blanks(lexer, at), lexer->end);
    const char *rest = skip_blanks(lexer, span_end(name));

    if (span_is(name, "define")) {
        lexer->define_name = rest;
        lexer->define_end = NULL;
        VEC_PUSH(lexer->arena, &lexed->defines, span_between(rest, lexer->end));
    } else if (span_is(name, "include") || span_is(name, "include_next") ||
               span_is(name, "import") || span_is(name, "embed")) {
        lexed->includes_next |= span_is(name, "include_next");
        lexed->imports |= span_is(name, "import");
        rest = add_operand(lexer, rest, span_is(name, "embed") ? USE_DATA : USE_SOURCE);
        return lexer->wary ? at : rest;
    } else if (span_is(name, "pragma") || span_is(name, "error") || span_is(name, "warning")) {
        lexed->once |= span_is(name, "pragma") && span_is(lex_word(rest, lexer->end), "once");
        distrust_open_comment(lexer, span_end(name));
    }
    return at;
}

static bool inside_define(struct lexer *lexer, const char *at)
{
    if (lexer->define_name && !lexer->define_end) {
        const char *stop = lexer->define_name;
        while ((stop = skip_blanks(lexer, stop)) < lexer->end && *stop != '\n' &&
               !is_tired(lexer)) {
            const char *close = *stop == '"' || *stop == '\'' ? literal_end(lexer, stop) : NULL;
            stop = close ? close : stop + 1;
        }
        lexer->define_end = stop;
    }
    return lexer->define_name && at < lexer->define_end;
}

/* `word` is __has_include, __has_include_next or __has_embed. */
static const char *lex_probe(struct lexer *lexer, struct span word)
{
    if (word.data == lexer->define_name)
        return span_end(word);
    const char *at = skip_blanks(lexer, span_end(word));
    const bool called = at < lexer->end && *at == '(';
    if (called)
        at = skip_blanks(lexer, at + 1);
    const bool literal = called && at < lexer->end && (*at == '"' || *at == '<');
    if (!literal && inside_define(lexer, word.data)) {
        lexer->lexed->hidden_read = "__has_include in a macro that is given the file's name";
    } else if (called) {
        lexer->lexed->includes_next |= span_ends(word, "_next");
        add_operand(lexer, at, USE_DATA);
    }
    return span_end(word);
}

static bool starts_a_name(struct span word, const char *const *names)
{
    for (; *names; names++)
        if (word.size < strlen(*names) && memcmp(word.data, *names, word.size) == 0)
            return true;
    return false;
}

static const char *lex_special_word(struct lexer *lexer, const char *at)
{
    /* Of the word "__", only the end is of interest. */
    at -= at > lexer->start && at[-1] == '_';
    struct lexed *lexed = lexer->lexed;
    const struct span word = lex_word(at, lexer->end);
    if (at > lexer->start && is_word_byte(at[-1]))
        return span_end(word);
    lexed->mentions_time |= span_matches(word, lex_time_macros);
    lexed->uses_path |= span_matches(word, lex_path_macros);
    lexed->has_piece |= !span_matches(word, lex_probes) && !span_matches(word, lex_path_macros) &&
                        (starts_a_name(word, lex_time_macros) ||
                         starts_a_name(word, lex_path_macros) || starts_a_name(word, lex_probes));
    /* Its operand may come from a macro, so any _Pragma may be "once". */
    lexed->once |= span_is(word, "_Pragma");
    return span_matches(word, lex_probes) ? lex_probe(lexer, word) : span_end(word);
}

static const char *lex_literal(struct lexer *lexer, const char *at)
{
    const char before = (char)(at > lexer->start ? at[-1] : ' ');
    /* A raw string, in C++ for OpenCL. */
    lexer->wary |= *at == '"' && before == 'R';
    /* After a word an apostrophe may separate digits, or be prose in a dead branch. */
    const char *close = *at == '\'' && is_word_byte(before) ? NULL : literal_end(lexer, at);
    if (!close) {
        distrust_open_comment(lexer, at);
        return at + 1;
    }
    const struct span literal = span_between(at, close);
    if (span_find(literal, ".incbin") || span_find(literal, ".include "))
        lexer->lexed->hidden_read = "an assembler directive that reads a file";
    /* The opening quote may really be the closing one of a literal that was passed over. */
    return lexer->wary || at < lexer->checked_end ? at + 1 : close;
}

/* Whether something of interest starts at `a`, given the two bytes after it. Written with bit
 * operators, it serves single bytes and vectors alike. */
#define OF_INTEREST(a, b, c)                                                                       \
    (((a) == '#') | ((a) == '"') | ((a) == '\'') | (((a) == '%') & ((b) == ':')) |                 \
     (((a) == '/') & (((b) == '/') | ((b) == '*'))) |                                              \
     (((a) == '_') & (((b) < '0') | (((b) == 'P') & ((c) == 'r')) |                                \
                      (((b) == '_') & (((c) == 'D') | ((c) == 'T') | ((c) == 'F') | ((c) == 'B') | \
                                       ((c) == 'h') | ((c) == 'b'))))))

typedef char byte_vector __attribute__((vector_size(16)));

/* Most of a kernel is of no interest, and this is where scanning spends its time. */
static const char *next_of_interest(const char *at, const char *end)
{
    for (; end - at >= (ptrdiff_t)sizeof(byte_vector) + 2; at += sizeof(byte_vector)) {
        byte_vector first;
        byte_vector second;
        byte_vector third;
        memcpy(&first, at, sizeof first);
        memcpy(&second, at + 1, sizeof second);
        memcpy(&third, at + 2, sizeof third);
        const byte_vector found = (byte_vector)OF_INTEREST(first, second, third);
        uint64_t half[2];
        memcpy(half, &found, sizeof half);
        if (half[0] | half[1]) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
            return at + (half[0] ? __builtin_ctzll(half[0]) : 64 + __builtin_ctzll(half[1])) / 8;
#else
            break;
#endif
        }
    }
    for (; at < end; at++)
        if (OF_INTEREST(at[0], end - at > 1 ? at[1] : 0, end - at > 2 ? at[2] : 0))
            break;
    return at;
}

static void lex_spliced(struct span text, struct arena *arena, struct lexed *lexed)
{
    struct lexer lexer = {
        .start = text.data,
        .end = span_end(text),
        .arena = arena,
        .lexed = lexed,
        .checked_end = text.data,
    };
    for (const char *at = text.data;
         (at = next_of_interest(at, lexer.end)) < lexer.end && !is_tired(&lexer);) {
        if (*at == '/') {
            at = lexer.wary || at < lexer.checked_end ? at + 1 : lex_comment_end(at, lexer.end);
        } else if (*at == '_') {
            at = lex_special_word(&lexer, at);
        } else if (*at == '#' || *at == '%') {
            const char *after = at + (*at == '#' ? 1 : 2);
            lexed->pastes |= after < lexer.end && *after == *at;
            at = starts_line(&lexer, at) ? lex_directive(&lexer, after) : after;
        } else {
            at = lex_literal(&lexer, at);
        }
    }
}

void lex(struct span text, struct arena *arena, struct lexed *lexed)
{
    /* Whether trigraphs count depends on the language version, so read such a text both ways. */
    const struct span replaced = splice_trigraphs(text, arena);
    const struct span spliced = splice_lines(text, arena);
    if (!lexed->spliced.data)
        lexed->spliced = spliced;
    lex_spliced(spliced, arena, lexed);
    if (replaced.data != text.data)
        lex_spliced(splice_lines(replaced, arena), arena, lexed);
}

size_t directive_line(const struct directive *directive, struct line_counter *counter)
{
    const char *end = directive->operand.data;
    if (!directive->text)
        return 0;
    if (counter->text != directive->text || counter->at > end)
        *counter = (struct line_counter){directive->text, directive->text, 1};
    for (const char *at = counter->at; (at = line_end(at, end)) < end; at++)
        counter->line++;
    counter->at = end;
    return counter->line;
}

/* ---- Tokens ---- */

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
