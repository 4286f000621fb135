#include "backend/opencl/forms.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/record.h"
#include "cli/tool.h"

struct place {
    struct span path;
    uint64_t line;
    uint64_t column; /* 0 for what the compiler has made up */
};

/* One line of the tree, as in `|-ParmVarDecl 0x55 <line:3:7, col:20> col:20 used a 'int'`. */
struct node {
    struct span kind;
    struct place first;
    struct place last;
    struct span type; /* with its typedefs resolved */
    struct span rest;
};

struct reader {
    struct place latest; /* a place leaves out what it shares with the one before */
    struct arena arena;
    struct map said;
    struct buf *log;
};

static bool take(struct span *text, const char *prefix)
{
    const bool is_there = span_starts(*text, prefix);
    *text = span_after(*text, is_there ? strlen(prefix) : 0);
    return is_there;
}

/* Takes a colon and a number. */
static bool take_number(struct span *text, uint64_t *number)
{
    size_t size = 0;
    if (!take(text, ":"))
        return false;
    while (size < text->size && is_digit(text->data[size]))
        size++;
    const struct span digits = span_first(*text, size);
    *text = span_after(*text, size);
    return parse_number(digits, number);
}

static struct place take_place(struct reader *reader, struct span *text)
{
    if (take(text, "<invalid sloc>"))
        return (struct place){0};
    /* A path may hold colons and spaces of its own. */
    for (size_t size = 0; size < text->size; size++) {
        struct place place = reader->latest;
        struct span rest = span_after(*text, size);
        const struct span word = span_first(*text, size);
        if (!(span_is(word, "col") || take_number(&rest, &place.line)) ||
            !take_number(&rest, &place.column) || (rest.size && !strchr(",> ", *rest.data)))
            continue;
        place.path = span_matches(word, NAME_LIST("col", "line")) ? place.path : word;
        *text = rest;
        return reader->latest = place;
    }
    return (struct place){0};
}

static struct span take_type(struct span *text)
{
    struct span type = span_of("");
    struct span before;
    span_split(text, '\'', &before);
    while (span_split(text, '\'', &type) && take(text, ":'"))
        continue;
    return type;
}

/* Returns false for a line that has no place. */
static bool read_node(struct reader *reader, struct span line, struct node *node)
{
    const char *address = span_find(line, " 0x");
    const char *kind = address;
    if (!address)
        return false;
    while (kind > line.data && is_letter(kind[-1]))
        kind--;
    *node =
        (struct node){span_between(kind, address), .rest = span_between(address, span_end(line))};
    while (take(&node->rest, " 0x") || take(&node->rest, " prev 0x") ||
           take(&node->rest, " parent 0x"))
        while (node->rest.size && *node->rest.data != ' ')
            node->rest = span_after(node->rest, 1);
    if (!take(&node->rest, " <"))
        return false;
    node->first = take_place(reader, &node->rest);
    node->last = take(&node->rest, ", ") ? take_place(reader, &node->rest) : node->first;
    if (take(&node->rest, "> ") && span_ends(node->kind, "Decl"))
        node->last = take_place(reader, &node->rest);
    node->type = take_type(&node->rest);
    return true;
}

/* Its two ends lie apart if a macro has brought one of them. */
static void say(struct reader *reader, const struct node *node, const char *text)
{
    const bool is_together =
        span_equal(node->first.path, node->last.path) && node->first.line == node->last.line;
    const struct place place =
        is_together || span_is(node->last.path, "<scratch space>") ? node->first : node->last;
    const struct span line =
        span_of(arena_printf(&reader->arena, "%.*s:%" PRIu64 ":%" PRIu64 ": %s\n",
                             SPAN_ARG(place.path), place.line, place.column, text));
    if (!map_get(&reader->said, line))
        buf_add(reader->log, line);
    need_memory(map_put(&reader->said, &reader->arena, line, reader));
}

static bool declares_image(const struct node *node)
{
    return span_is(node->kind, "ParmVarDecl") && node->first.column &&
           span_ends(node->type, "_t") &&
           (span_find(node->type, "_only image") || span_find(node->type, "__read_write image"));
}

bool forms_examine(struct span tree, bool has_images, struct buf *log)
{
    struct reader reader = {.log = log};
    struct node before = {0};
    struct node node;
    bool is_sound = true;
    for (struct span line; span_split(&tree, '\n', &line);) {
        if (!read_node(&reader, line, &node))
            continue;
        /* The first line after a subscript is what it is applied to. */
        if (span_is(before.kind, "ArraySubscriptExpr") &&
            (span_ends(before.rest, " vectorcomponent") || span_ends(node.type, ")))")))
            say(&reader, &before,
                "warning: OpenCL C has no subscript on a vector, and some compilers refuse it; "
                "write .s0 or .x");
        if (declares_image(&node) && span_starts(node.type, "const "))
            say(&reader, &node,
                "warning: OpenCL C has no const on an image, and some compilers refuse it");
        if (span_is(node.kind, "StmtExpr")) {
            node.last = node.first;
            say(&reader, &node,
                "warning: a statement inside an expression is GNU C, which a compiler need not "
                "take");
        }
        if (span_is(node.kind, "GCCAsmStmt"))
            say(&reader, &node, "warning: inline assembly builds for only one vendor");
        if (is_sound && !has_images && declares_image(&node)) {
            say(&reader, &node,
                "error: images are optional, and the project does not require __opencl_c_images");
            is_sound = false;
        }
        before = node;
    }
    arena_free(&reader.arena);
    return is_sound;
}
