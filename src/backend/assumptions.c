#include "backend/assumptions.h"

#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "key/lexer.h"
#include "key/splice.h"
#include "target/device_macros.h"

static void add_word(struct mentions *mentions, struct span word, const char *end)
{
    const bool is_pasted =
        span_starts(span_between(lex_skip_blanks(span_end(word), end), end), "##");
    const bool is_opening = span_ends(word, "_") && !span_ends(word, "__");
    if ((is_pasted || is_opening) &&
        span_matches(word, NAME_LIST("cl_khr_*", "cl_ext_*", "__opencl_c_*")))
        fail(&mentions->hidden, FAULT_INVALID,
             "it puts the name of a device macro together from %.*s, so its needs are not known",
             SPAN_ARG(word));
    else if (is_device_macro(word))
        words_add(&mentions->names, word);
}

void mentions_add_text(struct mentions *mentions, struct span text)
{
    struct arena arena = {0};
    text = splice_lines(splice_trigraphs(text, &arena), &arena);
    for (const char *at = text.data, *end = span_end(text); at < end;) {
        const struct span rest = span_between(at, end);
        const struct span word = lex_word(at, end);
        const char *literal_end = *at == '"' || *at == '\'' ? lex_literal_end(at, end) : NULL;
        if (word.size)
            add_word(mentions, word, end);
        if (span_starts(rest, "/*") || span_starts(rest, "//"))
            at = lex_comment_end(at, end);
        else
            at = literal_end ? literal_end : at + (word.size ? word.size : 1);
    }
    need_memory(!arena.failed);
    arena_free(&arena);
}

void mentions_add_options(struct mentions *mentions, struct span key_fields)
{
    struct cursor cursor = {.rest = key_fields};
    for (struct span option; record_next_named(&cursor, "option", &option);) {
        /* A driver may take the quotes off a value. */
        struct span rest = span_starts(option, "-D") ? span_after(option, 2) : span_of("");
        for (struct span part; span_split(&rest, '"', &part);)
            mentions_add_text(mentions, part);
    }
}

bool assumptions_write(struct buf *assumes, struct mentions *mentions, macro_answer *value,
                       const void *data, struct error *why)
{
    const struct span all_names = tool_keep(&mentions->names);
    struct span names = all_names;
    if (mentions->hidden.fault != FAULT_NONE)
        return fail(why, FAULT_INVALID, "%s", mentions->hidden.text);
    for (struct span name; span_split(&names, ' ', &name);) {
        const char *text = value(data, name, all_names);
        if (!text)
            return fail(why, FAULT_SYSTEM, "the compiler did not tell whether it defines %.*s",
                        SPAN_ARG(name));
        words_add(assumes, span_of(tool_printf("%.*s=%s", SPAN_ARG(name), text)));
    }
    return true;
}
