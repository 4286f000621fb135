#include "key/options.h"

/* Options that make a compiler read no file. */
static const char *const harmless[] = {
    "-cl-*",
    "-w",
    "-W*",
    "-O*",
    "-nv-*",
    "-pedantic",
    "-pedantic-errors",
    "-create-library",
    "-enable-link-options",
    "-ffast-math",
    "-ffp-contract=*",
    "-funroll-loops",
    "-fno-*",
    "-fbin-*",
    "-ferror-limit=*",
    NULL,
};

/* Exceptions to those: they hand options on unseen, or take a file. */
static const char *const opaque[] = {
    "-Wp,*", "-Wa,*", "-Wl,*", "-Wf,*", "-Wb,*", "-Wh,*", "-cl-include*", "-cl-ptxas*", NULL,
};

static const char *const debug_flags[] = {
    "-g",       "-g1",      "-g2",           "-g3",        "-ggdb*",
    "-gdwarf*", "-gline-*", "-nv-line-info", "-nv-debug*", NULL,
};

/* NVIDIA's options whose value may follow as a word of its own. */
static const char *const taking_a_word[] = {
    "-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-nv-arch", "-cl-nv-cstd", NULL,
};

static const struct {
    const char *flag;
    enum option_kind kind;
} with_argument[] = {
    {"-D", OPTION_DEFINE},
    {"-U", OPTION_UNDEFINE},
    {"-I", OPTION_FOLDER},
    {"-include", OPTION_INCLUDE},
};

static bool is_escape(struct span text, size_t i)
{
    return text.data[i] == '\\' && i + 1 < text.size &&
           (is_space(text.data[i + 1]) ||
            strchr(PATHS_HAVE_DRIVES ? "\"'" : "\"'\\", text.data[i + 1]));
}

/* An apostrophe quotes only where a value starts, so that /home/o'neil stays a folder. */
static bool opens_quote(struct span word, size_t i)
{
    if (word.data[i] == '"')
        return true;
    const bool at_value = i == 0 || word.data[i - 1] == '=' || (i == 2 && word.data[0] == '-');
    return word.data[i] == '\'' && at_value && span_has_any(span_after(word, i + 1), "'");
}

struct word {
    struct span typed;
    const char *value;
    bool unclosed;
};

/* `rest` starts at the word. */
static struct word take_word_from(struct span *rest, struct arena *arena)
{
    struct buf value = {0};
    char quote = '\0';
    size_t i = 0;
    for (; i < rest->size && (quote || !is_space(rest->data[i])); i++) {
        if (is_escape(*rest, i))
            buf_add_char(&value, rest->data[++i]);
        else if (quote && rest->data[i] == quote)
            quote = '\0';
        else if (!quote && opens_quote(*rest, i))
            quote = rest->data[i];
        else
            buf_add_char(&value, rest->data[i]);
    }
    const struct word word = {{rest->data, i}, arena_copy(arena, buf_span(&value)), quote != '\0'};
    arena->failed |= value.failed;
    buf_free(&value);
    *rest = span_after(*rest, i);
    return word;
}

/* A driver that ignores the quotes splits such a word, and might find an option in it. */
static bool hides_option(struct span typed)
{
    for (size_t i = 0; i + 2 < typed.size; i++) {
        const char *at = typed.data + i;
        if (is_space(at[0]) &&
            (at[1] == '@' || (at[1] == '-' && (at[2] == '-' || is_letter(at[2])))))
            return true;
    }
    return false;
}

struct parser {
    struct options *options;
    struct arena *arena;
    const char *start;
    struct span rest;
    bool from_driver;
};

static void add_item(struct parser *parser, struct option_item item)
{
    item.from_driver = parser->from_driver;
    VEC_PUSH(parser->arena, &parser->options->items, item);
}

static void add_word(struct parser *parser, enum option_kind kind, struct word word)
{
    add_item(parser,
             (struct option_item){
                 .kind = kind, .whole = word.typed, .typed = word.typed, .value = word.value});
}

static void give_up(struct parser *parser, struct span typed)
{
    if (!parser->options->unknown)
        parser->options->unknown = arena_copy(parser->arena, typed);
}

static bool next_word(struct parser *parser, struct word *word)
{
    struct span gap = {parser->rest.data, 0};
    while (gap.size < parser->rest.size && is_space(gap.data[gap.size]))
        gap.size++;
    parser->rest = span_after(parser->rest, gap.size);
    if (span_has_any(gap, "\t\n\v\f\r"))
        add_word(parser, OPTION_SEPARATOR,
                 (struct word){gap, arena_copy(parser->arena, gap), false});
    if (parser->rest.size == 0)
        return false;
    *word = take_word_from(&parser->rest, parser->arena);
    if (word->unclosed)
        give_up(parser, word->typed);
    return true;
}

/* Whether the user vouches for a word that would otherwise rule caching out. */
static bool is_trusted_option(struct parser *parser, struct span typed)
{
    struct span patterns = span_of(parser->options->trusted);
    for (struct span pattern; span_split(&patterns, ' ', &pattern);) {
        const bool is_prefix = span_ends(pattern, "*");
        pattern.size -= is_prefix;
        if (span_equal(is_prefix ? span_first(typed, pattern.size) : typed, pattern)) {
            parser->options->has_trusted = true;
            return true;
        }
    }
    return false;
}

static void doubt(struct parser *parser, struct span typed)
{
    if (!is_trusted_option(parser, typed))
        give_up(parser, typed);
}

static bool needs_quotes(const char *folder)
{
    return span_has_any(span_of(folder), " \t\n\v\f\r\"'\\");
}

/* Drivers pair the double quotes of the whole string, whatever else stands around them. */
static bool is_inside_quotes(const struct parser *parser, const char *at)
{
    bool inside = false;
    for (const char *before = parser->start; before < at; before++)
        inside ^= *before == '"';
    return inside;
}

/* Whether the folder is typed as its name between two double quotes, with nothing in it that a
 * driver might take for an option or an escape. */
static bool is_simply_quoted(const struct parser *parser, const struct option_item *item)
{
    const struct span name = span_of(item->value);
    return item->typed.size == name.size + 2 && span_starts(item->typed, "\"") &&
           span_ends(item->typed, "\"") && !span_has_any(name, "\t\n\v\f\r\"\\") &&
           !span_starts(name, " ") && !span_find(name, "-I ") && !hides_option(item->typed) &&
           !is_inside_quotes(parser, item->whole.data);
}

static enum folder_spelling spelling_of(const struct parser *parser, const struct option_item *item)
{
    const struct span name = span_of(item->value);
    /* PoCL looks for "-cl-fast-relaxed-math" and its like anywhere in the option string. */
    if (span_find(name, "-cl-"))
        return FOLDER_AWKWARD;
    if (span_equal(item->typed, name) && !needs_quotes(item->value))
        return FOLDER_PLAIN;
    if (!is_simply_quoted(parser, item))
        return FOLDER_AWKWARD;
    switch (parser->options->dialect.folder_quotes) {
    case FOLDER_QUOTES_TAKEN:
        return FOLDER_QUOTED;
    case FOLDER_QUOTES_WITHOUT_SPACES:
        return span_has_any(name, " '") ? FOLDER_AWKWARD : FOLDER_QUOTED;
    case FOLDER_QUOTES_IGNORED:
        return FOLDER_IGNORED;
    default:
        return FOLDER_AWKWARD;
    }
}

/* Whether the driver might find a further option in the argument of a -D, -U or -include. */
static bool argument_hides_option(const struct parser *parser, const struct option_item *item)
{
    const enum value_quotes quotes = parser->options->dialect.value_quotes;
    if (quotes == VALUE_QUOTES_SPLIT &&
        (span_find(item->typed, "\"-") || span_find(item->typed, "\"@")))
        return true;
    /* Only double quotes hold a word together, and only at spaces. */
    const bool is_one_word = quotes == VALUE_QUOTES_TAKEN &&
                             !span_has_any(item->typed, "\t\n\v\f\r'\\") &&
                             !is_inside_quotes(parser, item->whole.data);
    return !is_one_word && hides_option(item->typed);
}

static void parse_argument(struct parser *parser, struct word word, const char *flag,
                           enum option_kind kind)
{
    const size_t flag_size = strlen(flag);
    struct option_item item = {
        .kind = kind, .whole = word.typed, .typed = word.typed, .value = word.value + flag_size};
    if (*item.value == '\0') {
        if (!span_is(word.typed, flag) || !next_word(parser, &word)) {
            give_up(parser, item.whole);
            return;
        }
        item.whole = span_between(item.whole.data, span_end(word.typed));
        item.typed = word.typed;
        item.value = word.value;
    } else if (span_starts(word.typed, flag)) {
        item.typed = span_after(word.typed, flag_size);
    }

    const struct span value = span_of(item.value);
    /* "-I-" and "-I=x" are not folders, "-include-pch" is no header, and "@x" names a file of
     * options wherever it stands. */
    const bool special = value.size == 0 || span_has_any((struct span){value.data, 1}, "-=@");
    if (special)
        give_up(parser, item.whole);
    else if (kind != OPTION_FOLDER && argument_hides_option(parser, &item))
        doubt(parser, item.whole);
    if (kind == OPTION_FOLDER)
        item.folder = spelling_of(parser, &item);
    add_item(parser, item);
}

/* Takes the next word too, if the vendor lists the two together. */
static bool parse_pair(struct parser *parser, struct word first)
{
    const char *const *pairs = parser->options->dialect.harmless_options;
    for (; pairs && *pairs; pairs++) {
        const struct span flag = span_until(*pairs, ' ');
        const char *tail = span_end(flag);
        struct word second;
        if (!*tail || !span_equal(flag, first.typed) || !span_starts(parser->rest, tail) ||
            (parser->rest.size > strlen(tail) && parser->rest.data[strlen(tail)] != ' '))
            continue;
        add_word(parser, OPTION_FLAG, first);
        if (next_word(parser, &second))
            add_word(parser, OPTION_FLAG, second);
        return true;
    }
    return false;
}

static void parse_source_name(struct parser *parser, struct word flag)
{
    struct word name;
    add_word(parser, OPTION_FLAG, flag);
    if (!next_word(parser, &name)) {
        give_up(parser, flag.typed);
        return;
    }
    const struct option_item item = {.whole = name.typed, .typed = name.typed, .value = name.value};
    if (parser->options->source_name || folder_is_doubtful(spelling_of(parser, &item)) ||
        strchr("-@", name.value[0]))
        give_up(parser, span_between(flag.typed.data, span_end(name.typed)));
    parser->options->source_name = name.value;
    add_word(parser, OPTION_FLAG, name);
}

static void parse_flag(struct parser *parser, struct word word)
{
    const struct dialect *dialect = &parser->options->dialect;
    const struct span flag = span_of(word.value);
    if (dialect->source_name_option && span_is(word.typed, dialect->source_name_option)) {
        parse_source_name(parser, word);
        return;
    }
    if (parse_pair(parser, word))
        return;

    const bool debug =
        span_matches(flag, debug_flags) || span_matches(flag, dialect->debug_options);
    const bool is_known = span_matches(flag, dialect->harmless_options) ||
                          ((debug || span_matches(flag, harmless)) && !span_matches(flag, opaque));
    if (!is_known || hides_option(word.typed))
        doubt(parser, word.typed);
    parser->options->debug_info |= debug;
    parser->options->argument_info |= span_is(flag, "-cl-kernel-arg-info");
    add_word(parser, OPTION_FLAG, word);

    if (span_matches(flag, taking_a_word) && next_word(parser, &word)) {
        if (!is_letter(word.typed.data[0]) && !is_digit(word.typed.data[0]))
            give_up(parser, word.typed);
        add_word(parser, OPTION_FLAG, word);
    }
}

void options_parse(struct options *options, struct arena *arena, const char *text, bool from_driver)
{
    struct parser parser = {options, arena, text, span_of(text), from_driver};
    for (struct word word; next_word(&parser, &word);) {
        size_t i = 0;
        while (i < COUNT_OF(with_argument) &&
               strncmp(word.value, with_argument[i].flag, strlen(with_argument[i].flag)) != 0)
            i++;
        if (i < COUNT_OF(with_argument))
            parse_argument(&parser, word, with_argument[i].flag, with_argument[i].kind);
        else
            parse_flag(&parser, word);
    }
}

bool options_are_known(const struct options *options, struct cause *cause)
{
    return !options->unknown ||
           because(cause, REASON_UNKNOWN_OPTION,
                   "the option %.700s might read a file that clcc cannot follow; if it reads none, "
                   "add it to CLCC_TRUSTED_OPTIONS",
                   options->unknown);
}

void options_write_folder(struct buf *text, const char *folder)
{
    const char *quote = needs_quotes(folder) ? "\"" : "";
    buf_printf(text, "-I%s%s", quote, strchr("-=@", folder[0]) ? "./" : "");
    for (; *folder; folder++) {
        const char c = (char)(PATHS_HAVE_DRIVES && *folder == '\\' ? '/' : *folder);
        if (c == '"' || c == '\\')
            buf_add_char(text, '\\');
        buf_add_char(text, c);
    }
    buf_add_text(text, quote);
}
