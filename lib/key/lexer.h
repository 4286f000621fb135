/* Finds, in one text, everything through which a compiler could reach beyond that text.
 *
 * It is no preprocessor: it ignores #if, and reports a directive in a dead branch like any other.
 * It skips comments and strings, unless it meets a construct after which compilers may disagree
 * about where they are; from there on it looks inside them too. It may report too much, never too
 * little. The result points into the text and the arena. */
#ifndef CLCC_KEY_LEXER_H
#define CLCC_KEY_LEXER_H

#include "base/arena.h"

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
extern const char *const lex_time_macros[]; /* __DATE__ and its like */
extern const char *const lex_path_macros[]; /* __FILE__ and its like */
extern const char *const lex_probes[];      /* __has_include and its like */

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

#endif
