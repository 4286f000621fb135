#include "key/macro_use.h"

#include "base/limits.h"

enum {
    LONGEST_NAME = 64 /* a longer one is not taken apart, and counts as in use */
};

bool macro_is_in_use(const struct macro_use *use, struct span name)
{
    return map_get(&use->used, name) != NULL;
}

void macro_use_add_names(struct macro_use *use, struct span text)
{
    for (const char *at = text.data; at < span_end(text);) {
        const struct span word = lex_word(at, span_end(text));
        if (word.size && !macro_is_in_use(use, word))
            map_put(&use->used, use->arena, word, use);
        at += word.size ? word.size : 1;
    }
}

void macro_use_add_file(struct macro_use *use, struct live_text live)
{
    struct span lines = span_first(live.text, live.understood);
    for (struct span line; span_split(&lines, '\n', &line);) {
        line = span_trim(line);
        const struct span rest = span_starts(line, "#") ? span_trim(span_after(line, 1)) : line;
        const struct span word = lex_word(rest.data, span_end(rest));
        if (span_starts(line, "#") && span_is(word, "define"))
            VEC_PUSH(use->arena, &use->definitions, span_trim(span_after(rest, word.size)));
        else
            macro_use_add_names(use, line);
    }
    macro_use_add_names(use, span_after(live.text, live.understood));
}

bool macro_can_be_pasted(const struct macro_use *use, struct span name)
{
    bool reached[LONGEST_NAME + 1] = {true};
    if (name.size > LONGEST_NAME)
        return true;
    for (size_t from = 0; from < name.size; from++) {
        if (!reached[from])
            continue;
        reached[from + 1] |= is_digit(name.data[from]);
        for (size_t to = from + 1; to <= name.size && to - from < name.size; to++)
            reached[to] |= macro_is_in_use(use, (struct span){name.data + from, to - from});
    }
    return reached[name.size];
}

bool macro_use_settle(struct macro_use *use, const char *const *of_driver)
{
    for (size_t pass = 0; pass < MAX_LEXER_PASSES; pass++) {
        const size_t names = use->used.count;
        /* A macro is mostly defined before those that use it, so this goes backwards. */
        for (size_t i = use->definitions.count; i-- > 0;) {
            const struct span text = use->definitions.at[i];
            const struct span name = lex_word(text.data, span_end(text));
            if (text.size && (macro_may_be_built_in(name) || span_matches(name, of_driver) ||
                              macro_is_in_use(use, name) || macro_can_be_pasted(use, name))) {
                macro_use_add_names(use, text);
                use->definitions.at[i].size = 0;
            }
        }
        if (use->used.count == names)
            return true;
    }
    return false;
}
