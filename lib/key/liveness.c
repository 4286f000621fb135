#include "key/liveness.h"

#include "base/limits.h"
#include "key/lexer.h"
#include "os/encoding.h"
#include "os/search.h"

/* ---- Conditions ----
 *
 * What can be said of the condition of an #if without knowing the driver's macros.
 *
 * It knows small decimal numbers, `defined`, `!`, `&&`, `||` and parentheses. The only thing that
 * it ever knows of a name is that nothing defines it. Any other condition is unknown. */

enum truth {
    TRUTH_UNKNOWN,
    TRUTH_FALSE,
    TRUTH_TRUE,
};

enum {
    MOST_DIGITS = 9 /* a longer number may overflow */
};

struct condition_reader {
    struct span rest;
    const struct definers *definers;
    size_t depth;
    bool is_lost; /* nothing can be said of the whole condition */
};

static bool take_mark(struct condition_reader *reader, const char *mark)
{
    reader->rest = span_trim(reader->rest);
    if (!span_starts(reader->rest, mark))
        return false;
    reader->rest = span_after(reader->rest, strlen(mark));
    return true;
}

static struct span take_word(struct condition_reader *reader)
{
    reader->rest = span_trim(reader->rest);
    const struct span word = lex_word(reader->rest.data, span_end(reader->rest));
    reader->rest = span_after(reader->rest, word.size);
    reader->is_lost |= word.size == 0;
    return word;
}

static bool may_be_defined(const struct definers *definers, struct span name)
{
    return definers->any || macro_may_be_built_in(name) ||
           span_matches(name, definers->of_driver) || macros_hold(definers->in_sight, name);
}

static enum truth read_defined(struct condition_reader *reader)
{
    return may_be_defined(reader->definers, take_word(reader)) ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static enum truth read_number(struct condition_reader *reader, struct span word)
{
    bool is_zero = true;
    reader->is_lost |= word.size > MOST_DIGITS;
    for (size_t i = 0; i < word.size; i++) {
        reader->is_lost |= !is_digit(word.data[i]);
        is_zero &= word.data[i] == '0';
    }
    return is_zero ? TRUTH_FALSE : TRUTH_TRUE;
}

static enum truth read_word(struct condition_reader *reader)
{
    const struct span word = take_word(reader);
    if (span_is(word, "defined")) {
        const bool enclosed = take_mark(reader, "(");
        const enum truth truth = read_defined(reader);
        reader->is_lost |= enclosed && !take_mark(reader, ")");
        return truth;
    }
    if (word.size && is_digit(word.data[0]))
        return read_number(reader, word);
    /* A macro can hold operators: "0 && X" is true if X is "0 || 1". */
    reader->is_lost |= may_be_defined(reader->definers, word);
    return TRUTH_FALSE;
}

static enum truth truth_not(enum truth truth)
{
    if (truth == TRUTH_UNKNOWN)
        return truth;
    return truth == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE;
}

static enum truth truth_and(enum truth a, enum truth b)
{
    if (a == TRUTH_FALSE || b == TRUTH_FALSE)
        return TRUTH_FALSE;
    return a == TRUTH_TRUE && b == TRUTH_TRUE ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

static enum truth read_either(struct condition_reader *reader);

static enum truth read_operand(struct condition_reader *reader)
{
    enum truth truth = TRUTH_UNKNOWN;
    if (++reader->depth > MAX_MACRO_DEPTH) {
        reader->is_lost = true;
    } else if (take_mark(reader, "!")) {
        truth = truth_not(read_operand(reader));
    } else if (take_mark(reader, "(")) {
        truth = read_either(reader);
        reader->is_lost |= !take_mark(reader, ")");
    } else {
        truth = read_word(reader);
    }
    reader->depth--;
    return truth;
}

static enum truth read_both(struct condition_reader *reader)
{
    enum truth truth = read_operand(reader);
    while (!reader->is_lost && take_mark(reader, "&&"))
        truth = truth_and(truth, read_operand(reader));
    return truth;
}

static enum truth read_either(struct condition_reader *reader)
{
    enum truth truth = read_both(reader);
    while (!reader->is_lost && take_mark(reader, "||"))
        truth = truth_not(truth_and(truth_not(truth), truth_not(read_both(reader))));
    return truth;
}

static enum truth read_all(struct span text, const struct definers *definers,
                           enum truth (*read)(struct condition_reader *reader))
{
    struct condition_reader reader = {.rest = text, .definers = definers};
    const enum truth truth = read(&reader);
    return reader.is_lost || span_trim(reader.rest).size ? TRUTH_UNKNOWN : truth;
}

/* `text` is the rest of the directive's line, without comments. The first is for #if, and the
 * second for #ifdef. */
static enum truth condition_holds(struct span text, const struct definers *definers)
{
    return read_all(text, definers, read_either);
}

static enum truth condition_is_defined(struct span text, const struct definers *definers)
{
    return read_all(text, definers, read_defined);
}

/* ---- Live text ---- */

/* An #if whose #endif has not come yet. */
struct group {
    bool is_in_dead_code;
    bool is_settled; /* an earlier branch is sure to be taken */
    bool is_dead;    /* the present branch */
};

struct branch_reader {
    char *at;
    char *end;
    const struct definers *definers;
    struct arena *arena;
    VEC(struct group) groups;
};

static struct span rest_of_line(const struct branch_reader *reader)
{
    const char *stop = memchr(reader->at, '\n', (size_t)(reader->end - reader->at));
    return span_between(reader->at, stop ? stop : reader->end);
}

static bool is_at(const struct branch_reader *reader, const char *mark)
{
    return span_starts(span_between(reader->at, reader->end), mark);
}

static bool is_at_line_end(const struct branch_reader *reader)
{
    return reader->at == reader->end || *reader->at == '\n';
}

/* Compilers take some such bytes for blanks, and some for letters. */
static bool is_at_strange_byte(const struct branch_reader *reader)
{
    if (is_at_line_end(reader))
        return false;
    const unsigned char byte = (unsigned char)*reader->at;
    return byte > '~' || byte == '\\' || (byte < ' ' && !is_space(*reader->at));
}

static void skip_line_blanks(struct branch_reader *reader)
{
    while (!is_at_line_end(reader)) {
        size_t size = 1;
        if (is_at(reader, "/*") || is_at(reader, "//"))
            size = (size_t)(lex_comment_end(reader->at, reader->end) - reader->at);
        else if (!is_space(*reader->at))
            return;
        memset(reader->at, ' ', size);
        reader->at += size;
    }
}

/* For the rest of a line that compilers may split into tokens in different ways. It returns false
 * if a comment or a raw string could then reach into the next line. */
static bool pass_over_line(struct branch_reader *reader)
{
    const struct span line = rest_of_line(reader);
    reader->at += line.size;
    return !lex_leaves_comment_open(line) && !span_find(line, "R\"");
}

/* Goes to the end of the line, and blanks its comments. In a condition, a '<' may open the name of
 * a header. */
static bool read_tokens(struct branch_reader *reader, bool is_condition)
{
    for (skip_line_blanks(reader); !is_at_line_end(reader); skip_line_blanks(reader)) {
        const struct span word = lex_word(reader->at, reader->end);
        const bool is_quote = *reader->at == '"' || *reader->at == '\'';
        const char *next = is_quote ? lex_literal_end(reader->at, reader->end)
                                    : reader->at + (word.size ? word.size : 1);
        /* A word before a quote may open a raw string, or be a number that goes on. */
        if (!next || (is_condition && *reader->at == '<') ||
            (word.size && next < reader->end && (*next == '"' || *next == '\'')))
            return pass_over_line(reader);
        reader->at += next - reader->at;
    }
    return true;
}

static struct group *innermost(const struct branch_reader *reader)
{
    return reader->groups.count ? &reader->groups.at[reader->groups.count - 1] : NULL;
}

static bool is_in_dead_code(const struct branch_reader *reader)
{
    return innermost(reader) && innermost(reader)->is_dead;
}

/* Only some compilers know #elifdef and #elifndef, so those are unknown. */
static enum truth truth_of(const struct branch_reader *reader, struct span name,
                           struct span operand)
{
    if (span_is(name, "if") || span_is(name, "elif"))
        return condition_holds(operand, reader->definers);
    if (span_is(name, "ifdef"))
        return condition_is_defined(operand, reader->definers);
    if (span_is(name, "ifndef"))
        return truth_not(condition_is_defined(operand, reader->definers));
    return span_is(name, "else") ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

/* Sets `is_dead` for the directive's own line. */
static bool read_conditional(struct branch_reader *reader, struct span name, bool *is_dead)
{
    if (!read_tokens(reader, true))
        return false;
    if (span_starts(name, "if") &&
        !VEC_PUSH(reader->arena, &reader->groups, (struct group){.is_in_dead_code = *is_dead}))
        return false;
    struct group *group = innermost(reader);
    if (!group)
        return false;
    *is_dead = group->is_in_dead_code || span_is(name, "ifdef") || span_is(name, "ifndef");
    if (span_is(name, "endif")) {
        reader->groups.count--;
        return true;
    }
    const enum truth truth = truth_of(reader, name, span_between(span_end(name), reader->at));
    group->is_dead = group->is_in_dead_code || group->is_settled || truth == TRUTH_FALSE;
    group->is_settled |= truth == TRUTH_TRUE;
    return true;
}

/* The reader is after the '#'. */
static bool read_directive(struct branch_reader *reader, bool *is_dead)
{
    static const char *const conditionals[] = {"if",       "ifdef", "ifndef", "elif", "elifdef",
                                               "elifndef", "else",  "endif",  NULL};
    skip_line_blanks(reader);
    const struct span name = lex_word(reader->at, reader->end);
    reader->at += name.size;
    if (is_at_strange_byte(reader))
        return false;
    if (span_matches(name, conditionals))
        return read_conditional(reader, name, is_dead);
    *is_dead |= span_is(name, "undef");
    return span_is(name, "define") ? read_tokens(reader, false) : pass_over_line(reader);
}

/* Reads a line, with any comment that goes on in further lines. */
static bool read_line(struct branch_reader *reader)
{
    char *start = reader->at;
    bool is_dead = is_in_dead_code(reader);
    bool is_understood = false;
    skip_line_blanks(reader);
    if (is_at(reader, "#") || is_at(reader, "%:")) {
        reader->at += *reader->at == '#' ? 1 : 2;
        is_understood = read_directive(reader, &is_dead);
    } else if (is_at_strange_byte(reader)) {
        is_understood = !span_has_any(rest_of_line(reader), "#%") && pass_over_line(reader);
    } else {
        is_understood = read_tokens(reader, false);
    }
    if (is_understood && is_dead)
        memset(start, ' ', (size_t)(reader->at - start));
    return is_understood;
}

struct live_text live_text_of(struct span spliced, const struct definers *definers,
                              struct arena *arena)
{
    char *copy = spliced.size ? arena_reserve(arena, spliced.size) : NULL;
    if (!copy)
        return (struct live_text){spliced, 0};
    struct branch_reader reader = {copy, span_put(copy, spliced), definers, arena, {0}};
    if (is_at(&reader, UTF8_BOM))
        reader.at += strlen(UTF8_BOM);
    size_t understood = 0;
    while (reader.at < reader.end && read_line(&reader)) {
        reader.at += reader.at < reader.end;
        understood = (size_t)(reader.at - copy);
    }
    return (struct live_text){{copy, spliced.size}, understood};
}

/* ---- The use of a macro ----
 *
 * Tells whether a compiler could ever expand a name, given all the text that it can act on.
 *
 * A name is in use if it stands anywhere but in a #define, or in the definition of a macro that is
 * in use. A macro is also in use if the driver's own headers might mention it, or if ## could put
 * its name together from names that are in use. A zeroed `struct macro_use` with its arena set is
 * ready. The texts must outlive it. */

enum {
    LONGEST_NAME = 64 /* a longer one is not taken apart, and counts as in use */
};

static bool macro_is_in_use(const struct macro_use *use, struct span name)
{
    return map_get(&use->used, name) != NULL;
}

/* Every name in the text is in use. */
static void macro_use_add_names(struct macro_use *use, struct span text)
{
    for (const char *at = text.data; at < span_end(text);) {
        const struct span word = lex_word(at, span_end(text));
        if (word.size && !macro_is_in_use(use, word))
            map_put(&use->used, use->arena, word, use);
        at += word.size ? word.size : 1;
    }
}

static void macro_use_add_file(struct macro_use *use, struct live_text live)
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

/* Whether the name is a row of shorter names in use, and of digits, which macros such as __LINE__
 * give. */
static bool macro_can_be_pasted(const struct macro_use *use, struct span name)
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

/* Call it after the last text has been added. False if that takes too long; any name may then be in
 * use. `of_driver` has patterns for the driver's own macros, or is NULL. */
static bool macro_use_settle(struct macro_use *use, const char *const *of_driver)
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

/* ---- Liveness ---- */

struct live_file {
    bool is_reached;
    struct live_text live;
    struct span with_trigraphs; /* the other reading of a text that has any; else empty */
};

static void reach(struct liveness *liveness, const struct scan_node *node,
                  const struct definers *definers)
{
    struct live_file *file = &liveness->files[node->index];
    if (node->use != USE_SOURCE || file->is_reached)
        return;
    file->is_reached = VEC_PUSH(&liveness->arena, &liveness->reached, node);
    const struct header *header = node->header;
    const struct span replaced = splice_trigraphs(header->text, &liveness->arena);
    file->with_trigraphs = span_of("");
    if (replaced.data == header->text.data) {
        file->live = live_text_of(header->lexed.spliced, definers, &liveness->arena);
    } else {
        file->live = (struct live_text){header->lexed.spliced, 0};
        file->with_trigraphs = splice_lines(replaced, &liveness->arena);
    }
}

void liveness_find(struct liveness *liveness, const struct scan *scan,
                   const struct definers *definers)
{
    liveness->scan = scan;
    liveness->files = arena_alloc(&liveness->arena, scan->nodes.count * sizeof *liveness->files);
    if (!liveness->files)
        return;
    reach(liveness, scan->nodes.at[0], definers);
    for (size_t i = 0; i < liveness->reached.count; i++) {
        const struct scan_node *node = liveness->reached.at[i];
        VEC_EACH(edge, &node->edges) {
            if (!liveness_reaches(liveness, node, edge->directive))
                continue;
            VEC_EACH(candidate, &edge->candidates)
                reach(liveness, candidate->node, definers);
        }
    }
}

bool liveness_reaches(const struct liveness *liveness, const struct scan_node *node,
                      const struct directive *directive)
{
    if (!liveness->files)
        return true;
    const struct live_file *file = &liveness->files[node->index];
    /* The directive may come from an option, or from the text's other reading. */
    if (!file->is_reached || directive->text != node->header->lexed.spliced.data)
        return file->is_reached;
    /* A name in quotes may itself start with a space. */
    const size_t offset =
        (size_t)(directive->operand.data - directive->text) - (directive->form != FORM_COMPUTED);
    return offset >= file->live.understood || file->live.text.data[offset] != ' ';
}

static const struct macro_use *names_in_use(struct liveness *liveness)
{
    const struct options *options = liveness->scan->input.options;
    struct macro_use *use = &liveness->use;
    if (use->arena)
        return use;
    use->arena = &liveness->arena;
    VEC_EACH(item, &options->items) {
        if (item->kind == OPTION_FOLDER)
            continue;
        macro_use_add_names(use, item->typed);
        macro_use_add_names(use, span_of(item->value));
    }
    VEC_EACH(node, &liveness->reached) {
        macro_use_add_file(use, liveness->files[(*node)->index].live);
        macro_use_add_names(use, liveness->files[(*node)->index].with_trigraphs);
    }
    liveness->is_settled = macro_use_settle(use, options->dialect.macros);
    return use;
}

const char *liveness_pasted_name(struct liveness *liveness, const char *const *names)
{
    const struct macro_use *use = names_in_use(liveness);
    for (; *names; names++)
        if (!liveness->is_settled || macro_can_be_pasted(use, span_of(*names)))
            return *names;
    return NULL;
}

const char *liveness_time_macro(struct liveness *liveness, const struct scan_node **user)
{
    const struct macro_use *use = names_in_use(liveness);
    const char *found = NULL;
    *user = liveness->scan->nodes.at[0];
    for (const char *const *name = lex_time_macros; *name; name++) {
        if (liveness->is_settled && !macro_is_in_use(use, span_of(*name)))
            continue;
        found = found ? found : *name;
        VEC_EACH(node, &liveness->reached) {
            if (search_bytes(liveness->files[(*node)->index].live.text, span_of(*name))) {
                *user = *node;
                return *name;
            }
        }
    }
    return found;
}

void liveness_free(struct liveness *liveness)
{
    arena_free(&liveness->arena);
    *liveness = (struct liveness){0};
}
