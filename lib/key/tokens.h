/* Preprocessing tokens of one line, for computed includes and the macros that they use. */
#ifndef CLCC_KEY_TOKENS_H
#define CLCC_KEY_TOKENS_H

#include "base/arena.h"

enum token_kind {
    TOKEN_NAME,
    TOKEN_LITERAL,   /* a string or character */
    TOKEN_OTHER,     /* a number or punctuation */
    TOKEN_MACRO_END, /* marks, in the expander's input, where the macro `text` ends */
};

struct token {
    struct span text;
    enum token_kind kind;
    bool spaced;  /* white space stood before it */
    bool painted; /* met inside its own expansion: never expanded */
};

typedef VEC(struct token) token_list;

/* Appends the tokens up to the end of the first line of `text`. They point into `text`. It stops
 * after more than MAX_MACRO_STEPS, and returns how many bytes it has read. */
size_t tokens_read(token_list *tokens, struct arena *arena, struct span text);

/* Their spelling, with one space where there was any. `escape` is for the # operator. */
struct span tokens_spell(const struct token *tokens, size_t count, struct arena *arena,
                         bool escape);

static inline bool token_is(const struct token *token, const char *text)
{
    return span_is(token->text, text);
}

#endif
