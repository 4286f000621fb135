#include "diagnostics/parse.h"

#include "base/record.h"
#include "cli/tool.h"
#include "os/tool/files.h"

/* The forms that drivers' logs take. tests/data/logs has samples.
 *
 *     PATH:LINE:COLUMN: SEVERITY: MESSAGE                  clang's, as most drivers pass it on
 *     SEVERITY: PATH:LINE:COLUMN[ <Spelling=...>]: MESSAGE  PoCL, and Intel's remarks
 *     ptxas[ INPUT, line N;] SEVERITY : MESSAGE            NVIDIA's assembler */

static const struct {
    const char *word;
    enum severity severity;
} severities[] = {
    {"fatal error", SEVERITY_ERROR}, {"fatal", SEVERITY_ERROR}, {"error", SEVERITY_ERROR},
    {"warning", SEVERITY_WARNING},   {"note", SEVERITY_NOTE},   {"remark", SEVERITY_REMARK},
    {"info", SEVERITY_NOTE},
};

/* Progress reports, and counts of what the log lists anyway. */
static const char *const chatter[] = {
    "[0-9]* error generated.",
    "[0-9]* errors generated.",
    "[0-9]* warning generated.",
    "[0-9]* warnings generated.",
    /* PoCL */
    "Device * failed to build the program",
    "Error(s) while linking:",
    /* Intel */
    "Compilation started",
    "Compilation done",
    "Compilation failed",
    "Linking started",
    "Linking done",
    "Linking failed",
    "Device build started",
    "Device build done",
    "Failed to build device program",
    "Options used by backend compiler:*",
    "Done.",
    "Command was: ocloc *",
    /* Rusticl */
    "Error executing LLVM compilation action.",
    "Missing module.",
    /* NVIDIA, about a file of its own */
    "Could not open file: */dep-*.d",
    /* AMD */
    "Error: Failed to compile *source (from CL *).",
    "Error: Creating the executable from LLVM IRs failed.",
};

/* Messages without a severity of the usual form. `prefix` is dropped from them. */
static const struct {
    const char *pattern;
    const char *prefix;
    enum severity severity;
} plain_messages[] = {
    {"Cannot find symbol *", "", SEVERITY_ERROR},
    {"Invalid build option: *", "", SEVERITY_ERROR},
    {"Unrecognized build options: *", "", SEVERITY_ERROR},
    {"JIT session error: *", "JIT session error: ", SEVERITY_ERROR},
    {"Kernel [\"<]*[\">] was *vectorized*", "", SEVERITY_REMARK},
    {"(file=input,line=0,column=0,index=0): *",
     "(file=input,line=0,column=0,index=0): ", SEVERITY_ERROR},
    {"Error in processing command line: *", "Error in processing command line: ", SEVERITY_ERROR},
    {"Couldn't create Clang invocation.", "", SEVERITY_ERROR},
    /* NVIDIA says this of every kernel. */
    {"(): Warning: Function * is a kernel, so overriding noinline *",
     "(): Warning: ", SEVERITY_REMARK},
    {"(): Warning: *", "(): Warning: ", SEVERITY_WARNING},
    {"(): Error: *", "(): Error: ", SEVERITY_ERROR},
    {"Error: *", "Error: ", SEVERITY_ERROR},
    {"Warning: *", "Warning: ", SEVERITY_WARNING},
};

struct parser {
    struct span rest;
    diagnostic_list *list;
    location_list includers; /* read, and waiting for their diagnostic */
    bool takes_notes;        /* the last line belonged to a diagnostic with a severity */
};

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"text", "remark", "note", "warning", "error"};
    return names[severity];
}

static bool next_line(struct span *rest, struct span *line)
{
    if (!span_split(rest, '\n', line))
        return false;
    while (span_ends(*line, "\r"))
        line->size--;
    return true;
}

/* Takes ":123" off the end. */
static bool take_last_number(struct span *text, uint64_t *number)
{
    const char *colon = span_find_last(*text, ':');
    if (!colon || colon == text->data ||
        !parse_number(span_between(colon + 1, span_end(*text)), number))
        return false;
    *text = span_between(text->data, colon);
    return true;
}

/* PATH:LINE[:COLUMN]. Intel's PATH for the source is itself a number, so colons are counted from
 * the end, and never the first character. */
static bool parse_position(struct span text, bool with_column, struct position *where)
{
    uint64_t last = 0;
    uint64_t before = 0;
    if (!take_last_number(&text, &last))
        return false;
    const bool two = with_column && take_last_number(&text, &before);
    *where = (struct position){.path = arena_copy(&tool.arena, text),
                               .line = two ? before : last,
                               .column = two ? last : 0};
    return true;
}

/* Takes "SEVERITY:" off the front. ptxas pads the word with spaces. */
static bool take_severity(struct span *text, enum severity *severity)
{
    for (size_t i = 0; i < COUNT_OF(severities); i++) {
        if (!span_starts(*text, severities[i].word))
            continue;
        const struct span after = span_trim(span_after(*text, strlen(severities[i].word)));
        if (span_starts(after, ": ") || span_is(after, ":")) {
            *severity = severities[i].severity;
            *text = span_trim(span_after(after, 1));
            return true;
        }
    }
    return false;
}

static void add_spelling_note(struct diagnostic *diagnostic, struct span spelling)
{
    struct diagnostic note = {.severity = SEVERITY_NOTE, .message = span_of("expanded from here")};
    if (parse_position(spelling, true, &note.where))
        TOOL_PUSH(&diagnostic->notes, note);
}

static bool parse_severity_first(struct span line, struct diagnostic *diagnostic)
{
    static const char spelling_mark[] = " <Spelling=";
    if (!take_severity(&line, &diagnostic->severity))
        return false;
    diagnostic->message = line;

    /* The first ": " that follows a location ends it. */
    for (struct span rest = line; span_find(rest, ": ");) {
        const char *end = span_find(rest, ": ");
        const struct span place = span_between(line.data, end);
        const char *spelling = span_ends(place, ">") ? span_find(place, spelling_mark) : NULL;
        struct position where;
        rest = span_between(end + 2, span_end(line));
        if (!parse_position(spelling ? span_between(place.data, spelling) : place, true, &where))
            continue;
        diagnostic->message = rest;
        if (strcmp(where.path, "<unknown>") != 0)
            diagnostic->where = where;
        if (spelling)
            add_spelling_note(diagnostic, span_between(spelling + strlen(spelling_mark), end - 1));
        break;
    }
    return true;
}

static bool parse_position_first(struct span line, struct diagnostic *diagnostic)
{
    for (struct span rest = line; span_find(rest, ": ");) {
        const struct span place = span_between(line.data, span_find(rest, ": "));
        rest = span_after(line, place.size + 2);
        struct span message = rest;
        if (!take_severity(&message, &diagnostic->severity))
            continue;
        diagnostic->message = message;
        if (parse_position(place, true, &diagnostic->where))
            return true;
        /* A tool's name, as in "lld: error: ...". */
        diagnostic->message =
            span_of(tool_printf("%.*s: %.*s", SPAN_ARG(place), SPAN_ARG(message)));
        return !span_has_any(place, " ");
    }
    return false;
}

static bool parse_ptxas(struct span line, struct diagnostic *diagnostic)
{
    if (!span_starts(line, "ptxas "))
        return false;
    struct span rest = span_trim(span_after(line, strlen("ptxas")));
    struct span place = span_of("");
    const char *semicolon = span_find(rest, "; ");
    if (span_starts(rest, ". ")) {
        diagnostic->severity = SEVERITY_NOTE;
        rest = span_trim(span_after(rest, 1));
    } else if (!take_severity(&rest, &diagnostic->severity)) {
        if (!semicolon)
            return false;
        place = span_between(rest.data, semicolon);
        rest = span_after(rest, place.size + 2);
        if (!take_severity(&rest, &diagnostic->severity))
            return false;
    }
    /* Its line numbers are the PTX's, not the user's. */
    diagnostic->message = span_of(
        tool_printf("ptxas%s%.*s: %.*s", place.size ? " " : "", SPAN_ARG(place), SPAN_ARG(rest)));
    return true;
}

static bool parse_plain(const char *line, struct diagnostic *diagnostic)
{
    for (size_t i = 0; i < COUNT_OF(plain_messages); i++) {
        if (pattern_matches(plain_messages[i].pattern, line)) {
            diagnostic->severity = plain_messages[i].severity;
            diagnostic->message = span_of(line + strlen(plain_messages[i].prefix));
            return true;
        }
    }
    return false;
}

static bool is_chatter(const char *line)
{
    for (size_t i = 0; i < COUNT_OF(chatter); i++)
        if (pattern_matches(chatter[i], line))
            return true;
    return !*line;
}

/* Takes " [-Wname]" or " [-Werror,-Wname]" off the message. */
static void take_flag(struct diagnostic *diagnostic)
{
    struct span *message = &diagnostic->message;
    const char *open = span_ends(*message, "]") ? span_find_last(*message, '[') : NULL;
    if (!open || !span_starts(span_between(open, span_end(*message)), "[-W"))
        return;
    diagnostic->flag = arena_copy(&tool.arena, span_between(open + 1, span_end(*message) - 1));
    *message = span_trim(span_between(message->data, open));
}

/* "   12 | text" or "      | text" gives "text". */
static bool take_gutter(struct span *line)
{
    size_t i = 0;
    while (i < line->size && (line->data[i] == ' ' || is_digit(line->data[i])))
        i++;
    if (i < 2 || line->data[i - 1] != ' ' || !span_starts(span_after(*line, i), "|"))
        return false;
    *line = span_after(*line, i + 1 < line->size ? i + 2 : i + 1);
    return true;
}

static bool is_marks(struct span line)
{
    for (size_t i = 0; i < line.size; i++)
        if (line.data[i] != ' ' && line.data[i] != '~' && line.data[i] != '^')
            return false;
    return span_has_any(line, "^");
}

/* What to insert stands under the marks, so it starts a line only where they do. */
static bool is_hint(struct span line, struct span marks)
{
    return span_starts(line, " ") || (!span_starts(marks, " ") && !span_has_any(line, ":") &&
                                      !is_chatter(arena_copy(&tool.arena, line)));
}

/* The quoted source must be taken here: it could itself look like a diagnostic. */
static void take_excerpt(struct parser *parser, struct diagnostic *diagnostic)
{
    struct span rest = parser->rest;
    struct span line;
    struct span marks;
    if (!next_line(&rest, &line) || !next_line(&rest, &marks))
        return;
    const bool numbered = take_gutter(&marks);
    if (numbered ? !take_gutter(&line) : !is_marks(marks))
        return;
    TOOL_PUSH(&diagnostic->excerpt, line);
    TOOL_PUSH(&diagnostic->excerpt, marks);
    parser->rest = rest;
    while (
        next_line(&rest, &line) &&
        (numbered ? take_gutter(&line) : diagnostic->excerpt.count == 2 && is_hint(line, marks))) {
        TOOL_PUSH(&diagnostic->excerpt, line);
        parser->rest = rest;
    }
}

static bool take_includer(struct parser *parser, struct span line)
{
    static const char opening[] = "In file included from ";
    struct position where;
    if (!span_starts(line, opening) || !span_ends(line, ":") ||
        !parse_position(span_between(line.data + strlen(opening), span_end(line) - 1), false,
                        &where))
        return false;
    TOOL_PUSH(&parser->includers, where);
    return true;
}

/* Includers that no diagnostic followed. */
static void keep_stray_includers(struct parser *parser)
{
    VEC_EACH(where, &parser->includers)
        TOOL_PUSH(parser->list,
                  (struct diagnostic){
                      .message = span_of(tool_printf("In file included from %s:%llu:", where->path,
                                                     (unsigned long long)where->line))});
    parser->includers = (location_list){0};
}

/* lld follows an error with lines such as ">>> referenced by OBJECT:(FUNCTION)", one for each use.
 * The object is a temporary file of the driver's. */
static bool take_linker_note(struct parser *parser, struct span line)
{
    static const char opening[] = ">>> ";
    if (!parser->takes_notes || !span_starts(line, opening))
        return false;
    struct span message = span_trim(span_after(line, strlen(opening)));
    const char *function = span_find(message, ".o:(");
    if (function && span_starts(message, "referenced by ") && span_ends(message, ")"))
        message = span_of(
            tool_printf("referenced by '%.*s'",
                        SPAN_ARG(span_between(function + strlen(".o:("), span_end(message) - 1))));

    diagnostic_list *notes = &parser->list->at[parser->list->count - 1].notes;
    if (notes->count == 0 || !span_equal(notes->at[notes->count - 1].message, message))
        TOOL_PUSH(notes, (struct diagnostic){.severity = SEVERITY_NOTE, .message = message});
    return true;
}

/* Intel's GPU driver reports a missing symbol once for each instruction that uses it. */
static void shorten_unresolved(struct diagnostic *diagnostic)
{
    static const char kernel_mark[] = " (aka kernel : ";
    const struct span message = diagnostic->message;
    const char *offset = span_find(message, " at offset ");
    const char *kernel = span_find(message, kernel_mark);
    if (span_starts(message, "unresolved external symbol ") && offset && kernel &&
        span_ends(message, ")"))
        diagnostic->message = span_of(tool_printf(
            "%.*s in kernel '%.*s'", SPAN_ARG(span_between(message.data, offset)),
            SPAN_ARG(span_between(kernel + strlen(kernel_mark), span_end(message) - 1))));
}

static bool repeats_unresolved(const diagnostic_list *list, const struct diagnostic *diagnostic)
{
    return list->count && span_starts(diagnostic->message, "unresolved external symbol ") &&
           span_equal(list->at[list->count - 1].message, diagnostic->message);
}

/* Mends what AMD's and Intel's GPU drivers say badly. */
static void reword(struct diagnostic *diagnostic)
{
    static const char debris[] = " () exceeds limit () in ''";
    if (span_ends(diagnostic->message, debris))
        diagnostic->message.size -= strlen(debris);
    /* AMD's code generator says this of every -I, used or not. */
    if (diagnostic->severity == SEVERITY_WARNING &&
        span_starts(diagnostic->message, "argument unused during compilation: '-I"))
        diagnostic->severity = SEVERITY_REMARK;
    shorten_unresolved(diagnostic);
}

static void parse_line(struct parser *parser, struct span line)
{
    const char *trimmed = arena_copy(&tool.arena, span_trim(line));
    const bool has_nul = line.size && memchr(line.data, '\0', line.size);
    struct diagnostic diagnostic = {0};
    if ((!has_nul && is_chatter(trimmed)) || take_includer(parser, line) ||
        (!has_nul && take_linker_note(parser, line)))
        return;
    if (has_nul || !(parse_ptxas(line, &diagnostic) || parse_severity_first(line, &diagnostic) ||
                     parse_plain(trimmed, &diagnostic) || parse_position_first(line, &diagnostic)))
        diagnostic = (struct diagnostic){.severity = SEVERITY_TEXT, .message = line};
    else
        take_flag(&diagnostic);
    if (diagnostic.severity != SEVERITY_TEXT && !diagnostic.where.path) {
        reword(&diagnostic);
        if (repeats_unresolved(parser->list, &diagnostic))
            return;
    }

    if (diagnostic.where.path) {
        diagnostic.includers = parser->includers;
        parser->includers = (location_list){0};
        take_excerpt(parser, &diagnostic);
    }
    keep_stray_includers(parser);
    if (diagnostic.severity == SEVERITY_NOTE && diagnostic.where.path && parser->takes_notes) {
        TOOL_PUSH(&parser->list->at[parser->list->count - 1].notes, diagnostic);
        return;
    }
    TOOL_PUSH(parser->list, diagnostic);
    parser->takes_notes = diagnostic.severity != SEVERITY_TEXT;
}

void diagnostics_parse(struct span log, diagnostic_list *list)
{
    struct parser parser = {.rest = log, .list = list};
    for (struct span line; next_line(&parser.rest, &line);)
        parse_line(&parser, line);
    keep_stray_includers(&parser);
}
