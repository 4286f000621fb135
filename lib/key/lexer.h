/* Finds, in one text, everything through which a compiler could reach beyond that text.
 *
 * It is no preprocessor: it ignores #if, and reports a directive in a dead branch like any other.
 * It skips comments and strings, unless it meets a construct after which compilers may disagree
 * about where they are; from there on it looks inside them too. It may report too much, never too
 * little. The result points into the text and the arena. */
#ifndef CLCC_KEY_LEXER_H
#define CLCC_KEY_LEXER_H

#include "base/arena.h"

/* ---- Splicing ----
 *
 * The first two phases of C translation: trigraphs, line ends and continued lines. */

/* Each returns `text` itself when there is nothing to change, else a copy in the arena. */

struct span splice_trigraphs(struct span text, struct arena *arena);

/* Joins continued lines, and turns a lone CR into LF. The line ends that it takes out of a
 * continued line go back in after it, so later lines keep their numbers. */
struct span splice_lines(struct span text, struct arena *arena);

/* ---- The lexer ---- */

enum include_form {
    FORM_QUOTED,
    FORM_ANGLED,
    FORM_COMPUTED,
};

enum include_use {
    USE_SOURCE, /* #include, #include_next, #import */
    USE_DATA,   /* #embed, __has_include, __has_embed: the file is not preprocessed */
};

struct directive {
    enum include_form form;
    enum include_use use;
    struct span operand; /* the name; for FORM_COMPUTED, the rest of the line */
    const char *text;    /* the start of the text that `operand` lies in */
};

struct lexed {
    struct span spliced; /* the first text that was lexed, after splice_lines */
    VEC(struct directive) directives;
    VEC(struct span) defines; /* from after "#define" to the end of the text */
    const char *hidden_read;  /* a construct that reads a file the scanner cannot name, or NULL */
    bool too_tangled;         /* it gave up: see MAX_LEXER_PASSES */
    bool mentions_time;       /* __DATE__ and its like */
    bool uses_path;           /* __FILE__ and its like */
    bool pastes;              /* ## */
    bool has_piece;     /* a word with which the name of one of those, or of a probe, starts */
    bool once;          /* #pragma once */
    bool imports;       /* #import: any file may be included once only */
    bool includes_next; /* the position of a file in the search path matters */
};

/* The names whose meaning lies outside the text. Each list ends in NULL. */
extern const char *const *const lex_time_macros; /* __DATE__ and its like */
extern const char *const *const lex_path_macros; /* __FILE__ and its like */
extern const char *const *const lex_probes;      /* __has_include and its like */

/* Adds to `lexed`, which starts zeroed. */
void lex(struct span text, struct arena *arena, struct lexed *lexed);

/* Where counting stopped last time, which makes a pass over a file's directives linear. */
struct line_counter {
    const char *text;
    const char *at;
    size_t line;
};

/* The line of a directive, from 1; 0 for one that comes from an option. `counter` starts zeroed. */
size_t directive_line(const struct directive *directive, struct line_counter *counter);

/* Shared with the other readers of source; each takes text that has been through splice_lines. */

/* Skips blanks and comments, and stops at the end of the line. */
const char *lex_skip_blanks(const char *at, const char *end);

/* The end of the comment whose opening slash is at `at`. */
const char *lex_comment_end(const char *at, const char *end);

/* Whether a comment could open on the line and stay open, however it is split into tokens. */
bool lex_leaves_comment_open(struct span line);

/* The end of the string or character literal that opens at `at`; NULL if its line ends first. */
const char *lex_literal_end(const char *at, const char *end);

/* The identifier or number at `at`; empty if there is none. */
struct span lex_word(const char *at, const char *end);

/* ---- Tokens ----
 *
 * Preprocessing tokens of one line, for computed includes and the macros that they use. */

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
