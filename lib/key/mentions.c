#include "key/mentions.h"

#include "base/record.h"
#include "base/words.h"
#include "key/lexer.h"
#include "target/device_macros.h"
#include "vendor/macro_names.h"
#include "vendor/registry.h"

struct line_reader {
    struct mentions *mentions;
    struct span directive;
    struct mentioned *defined; /* the macro that the line defines */
    struct span previous;
};

static struct mentioned *mention(struct mentions *mentions, struct span word)
{
    struct mentioned *known = map_get(&mentions->words, word);
    if (known)
        return known;
    known = arena_alloc(&mentions->arena, sizeof *known);
    return known && map_put(&mentions->words, &mentions->arena, word, known) &&
                   VEC_PUSH(&mentions->arena, &mentions->all, word)
               ? known
               : &mentions->spare;
}

static void add_tested(struct mentions *mentions, struct span word, enum test test)
{
    struct mentioned *known = mention(mentions, word);
    if (known->test >= test)
        return;
    VEC_PUSH(&mentions->arena, &mentions->tested, word);
    known->test = test;
}

/* A first piece stands before the ##, or ends an argument or a definition. */
static void note_opening(struct line_reader *reader, struct span word, struct span rest)
{
    struct mentions *mentions = reader->mentions;
    const bool is_pasted = span_starts(rest, "##") || span_starts(rest, "%:%:");
    const bool is_last =
        (span_matches(rest, NAME_LIST(",*", ")*")) && !span_is(reader->previous, "defined")) ||
        (reader->defined && span_matches(rest, NAME_LIST("", "\n*")));
    if ((is_pasted || (is_last && span_ends(word, "_"))) && span_starts(word, "cl_"))
        mentions->pasted = word;
    mention(mentions, word)->may_open |= is_pasted || is_last;
}

static void add_mention(struct line_reader *reader, struct span word, struct span rest)
{
    struct mentions *mentions = reader->mentions;
    struct mentioned *known = mention(mentions, word);
    if (reader->defined)
        VEC_PUSH(&mentions->arena, &reader->defined->body, word);
    if (span_matches(reader->directive, NAME_LIST("if*", "elif*")))
        add_tested(mentions, word,
                   span_ends(reader->directive, "def") || span_is(reader->previous, "defined")
                       ? TEST_OF_NAME
                       : TEST_OF_VALUE);
    /* No macro is expanded in "#pragma OPENCL EXTENSION name". */
    if (is_device_macro(word) &&
        !(span_is(reader->directive, "pragma") && span_is(reader->previous, "EXTENSION")))
        words_add(&mentions->device_macros, word);
    note_opening(reader, word, rest);
    if (!reader->defined && span_is(reader->directive, "define")) {
        reader->defined = known;
        known->is_defined = true;
    }
    reader->previous = word;
}

void mentions_add_text(struct mentions *mentions, struct span text)
{
    struct line_reader reader = {.mentions = mentions};
    text = splice_lines(splice_trigraphs(text, &mentions->arena), &mentions->arena);
    const char *end = span_end(text);
    for (const char *at = lex_skip_blanks(text.data, end); at < end;
         at = lex_skip_blanks(at, end)) {
        const struct span rest = span_between(at, end);
        const struct span word = lex_word(at, end);
        const char *literal_end = *at == '"' || *at == '\'' ? lex_literal_end(at, end) : NULL;
        const size_t mark = *at == '#' ? 1 : span_starts(rest, "%:") ? 2 : 0;
        mentions->pastes |= span_starts(rest, "##") || span_starts(rest, "%:%:");
        if (mark && !reader.directive.size) {
            reader.directive = lex_word(lex_skip_blanks(at + mark, end), end);
            at = span_end(reader.directive);
            continue;
        }
        if (*at == '\n')
            reader = (struct line_reader){.mentions = mentions};
        if (word.size)
            add_mention(&reader, word, span_between(lex_skip_blanks(span_end(word), end), end));
        at = literal_end ? literal_end : at + (word.size ? word.size : 1);
    }
}

void mentions_add_options(struct mentions *mentions, struct span key_fields)
{
    struct cursor cursor = {.rest = key_fields};
    for (struct span option; record_next_named(&cursor, "option", &option);) {
        if (span_starts(option, "-cl-std="))
            mention(mentions, span_of("__OPENCL_C_VERSION__"))->is_set = true;
        if (!span_matches(option, NAME_LIST("-D*", "-U*")))
            continue;
        /* A driver may take the quotes off a value. */
        struct buf text = {0};
        buf_printf(&text, "#define %s", option.data + 2);
        buf_replace(&text, "\"", " ");
        const struct span line = span_of(arena_copy(&mentions->arena, buf_span(&text)));
        const char *name =
            lex_skip_blanks(line.data + (line.size ? strlen("#define") : 0), span_end(line));
        mention(mentions, lex_word(name, span_end(line)))->is_set = true;
        mentions_add_text(mentions, line);
        mentions->arena.failed |= text.failed;
        buf_free(&text);
    }
}

void mentions_add_scan(struct mentions *mentions, const struct scan *scan, struct span key_fields)
{
    VEC_EACH(node, &scan->nodes)
        if ((*node)->use == USE_SOURCE)
            mentions_add_text(mentions, (*node)->header->text);
    mentions_add_options(mentions, key_fields);
}

/* Whether a row of the program's names can start with `rest`. */
static bool can_go_on(const struct mentions *mentions, struct span rest)
{
    for (size_t size = 1; size < rest.size; size++)
        if (map_get(&mentions->words, span_first(rest, size)) &&
            can_go_on(mentions, span_after(rest, size)))
            return true;
    VEC_EACH(word, &mentions->all)
        if (span_equal(span_first(*word, rest.size), rest))
            return true;
    return false;
}

static bool can_open(const struct mentions *mentions, struct span word, const char *const *names)
{
    for (; *names; names++) {
        const struct span name = span_of(*names);
        const bool is_family = !span_ends(name, "__") && span_ends(name, "_");
        if (is_family && span_starts(word, *names))
            return true;
        if (word.size < name.size && span_equal(span_first(name, word.size), word) &&
            can_go_on(mentions, span_after(name, word.size)))
            return true;
    }
    return false;
}

static struct span find_pasted(struct mentions *mentions, enum compilers compilers)
{
    if (!mentions->pastes || mentions->pasted.size)
        return mentions->pastes ? mentions->pasted : span_of("");
    VEC_EACH(word, &mentions->all)
        if (mention(mentions, *word)->may_open &&
            (can_open(mentions, *word, DEVICE_MACRO_OPENINGS) ||
             (compilers != COMPILERS_OF_SAME_BUILD &&
              can_open(mentions, *word, COMPILER_VERSION_MACROS)) ||
             (compilers == COMPILERS_OF_ANY_VENDOR && span_matches(*word, NAME_LIST("_", "__")))))
            return *word;
    return span_of("");
}

/* C leaves these names to compilers, though programs take those in _H for the guards of their
 * headers. */
static bool is_reserved(struct span name)
{
    return span_matches(name, RESERVED_MACROS) ||
           (name.size > 1 && name.data[0] == '_' && to_lower(name.data[1]) != name.data[1] &&
            !span_ends(name, "_H"));
}

/* Returns a tested name that one compiler may define and another not. */
static struct span find_foreign(struct mentions *mentions)
{
    for (size_t i = 0; i < mentions->tested.count; i++) {
        const struct span name = mentions->tested.at[i];
        const struct mentioned *known = mention(mentions, name);
        VEC_EACH(word, &known->body)
            if (known->test == TEST_OF_VALUE)
                add_tested(mentions, *word, TEST_OF_VALUE);
        if (!known->is_defined && !known->is_set && !is_device_macro(name) &&
            !span_matches(name, SETTLED_MACROS) && (is_reserved(name) || vendor_may_define(name)))
            return name;
    }
    return span_of("");
}

bool mentions_are_complete(struct mentions *mentions, enum compilers compilers, struct error *why)
{
    const struct span pasted = find_pasted(mentions, compilers);
    struct span unknown =
        compilers == COMPILERS_OF_ANY_VENDOR ? find_foreign(mentions) : span_of("");
    VEC_EACH(word, &mentions->all)
        if (!mention(mentions, *word)->is_set &&
            ((compilers != COMPILERS_OF_SAME_BUILD &&
              span_matches(*word, COMPILER_VERSION_MACROS)) ||
             (compilers == COMPILERS_OF_ANY_VENDOR && span_matches(*word, COMPILER_BRAND_MACROS))))
            unknown = *word;
    if (mentions->arena.failed || mentions->device_macros.failed)
        return fail_memory(why);
    if (pasted.size)
        return fail(
            why, FAULT_INVALID,
            "it puts the name of a device macro together from %.*s, so its needs are not known",
            SPAN_ARG(pasted));
    return !unknown.size ||
           fail(why, FAULT_INVALID,
                "it uses %.*s, which differs between compilers, and no -D or -U settles that",
                SPAN_ARG(unknown));
}

void mentions_free(struct mentions *mentions)
{
    buf_free(&mentions->device_macros);
    arena_free(&mentions->arena);
}
