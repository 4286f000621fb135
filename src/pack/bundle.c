#include "pack/bundle.h"

#include "base/record.h"
#include "cli/tool.h"
#include "flow/driver_options.h"
#include "key/lexer.h"
#include "key/scan.h"
#include "os/encoding.h"

struct file {
    const char *name; /* in the bundle */
    struct span node;
    struct span text;
    struct span spelling; /* as it was first asked for */
    enum include_use use;
};

struct bundler {
    const struct program_text *program;
    struct map by_directive; /* "includer line name" -> the first include record */
    struct map by_node;
    struct map stubs; /* computed name -> its file */
    VEC(struct file *) files;
    struct buf *embedded;
    struct error *why;
};

static bool is_system(struct span include)
{
    return span_is(record_get(include, "place"), place_name(PLACE_SYSTEM));
}

static void index_includes(struct bundler *bundler)
{
    struct cursor cursor = {.rest = bundler->program->includes};
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        const struct span key =
            span_of(tool_printf("%s %s %s", record_text(include, "includer"),
                                record_text(include, "line"), record_text(include, "name")));
        struct span *first = tool_alloc(sizeof *first);
        *first = include;
        if (!map_get(&bundler->by_directive, key))
            need_memory(map_put(&bundler->by_directive, &tool.arena, key, first));
    }
}

static struct file *file_for(struct bundler *bundler, struct span include, enum include_use use)
{
    const struct span node = record_get(include, "node");
    struct file *file = map_get(&bundler->by_node, node);
    if (file)
        return file;
    file = tool_alloc(sizeof *file);
    *file = (struct file){tool_printf("clcc-packed-%zu.h", bundler->files.count), node,
                          record_get(bundler->program->headers, record_text(include, "digest")),
                          record_get(include, "name"), use};
    if (file->text.size != record_number(include, "size") && !header_is_outline(file->text)) {
        fail(bundler->why, FAULT_ABSENT, "the text of %s was not kept",
             record_text(include, "name"));
        return NULL;
    }
    need_memory(map_put(&bundler->by_node, &tool.arena, node, file));
    TOOL_PUSH(&bundler->files, file);
    return file;
}

/* A macro gives the name, so a file of that very name must be there. */
static bool add_stubs(struct bundler *bundler, const struct file *includer, size_t line,
                      enum include_use use)
{
    struct cursor cursor = {.rest = bundler->program->includes};
    struct span previous = span_of("");
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        const struct span name = record_get(include, "name");
        if (!span_equal(record_get(include, "includer"), includer->node) ||
            record_number(include, "line") != line || span_equal(name, previous) ||
            is_system(include))
            continue;
        previous = name;
        struct file *file = file_for(bundler, include, use);
        const struct file *known = map_get(&bundler->stubs, name);
        if (!file)
            return false;
        if (!header_name_is_safe(name) || (known && known != file))
            return fail(bundler->why, FAULT_INVALID, "a macro names the header %s, which %s",
                        name.data,
                        known ? "stands for two files" : "lies outside the folders searched");
        need_memory(map_put(&bundler->stubs, &tool.arena, name, file));
        if (!known)
            embedded_add(bundler->embedded, name,
                         use == USE_DATA ? file->text
                                         : span_of(tool_printf("#include \"%s\"\n", file->name)));
    }
    return true;
}

static void write_line_mark(struct buf *out, struct span name)
{
    buf_add_text(out, "#line 1 \"");
    for (size_t i = 0; i < name.size; i++) {
        const unsigned char c = (unsigned char)name.data[i];
        buf_printf(out, c < ' ' || c == '"' || c == '\\' || c == '?' ? "\\%03o" : "%c", c);
    }
    buf_add_text(out, "\"\n");
}

static bool rewrite(struct bundler *bundler, const struct file *file, struct buf *out)
{
    struct lexed lexed = {0};
    struct line_counter lines = {0};
    const size_t mark = span_starts(file->text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
    const struct span text = splice_lines(span_after(file->text, mark), &tool.arena);
    const char *copied = text.data;
    lex(text, &tool.arena, &lexed);
    if (lexed.includes_next)
        return fail(bundler->why, FAULT_INVALID, "%s uses #include_next", file->spelling.data);

    write_line_mark(out, file->spelling);
    VEC_EACH(directive, &lexed.directives) {
        const size_t line = directive_line(directive, &lines);
        if (directive->text != text.data || directive->operand.data < copied)
            continue;
        if (directive->form == FORM_COMPUTED) {
            if (!add_stubs(bundler, file, line, directive->use))
                return false;
            continue;
        }
        const struct span *include = map_get(
            &bundler->by_directive, span_of(tool_printf("%s %zu %.*s", file->node.data, line,
                                                        SPAN_ARG(directive->operand))));
        if (!include || is_system(*include))
            continue;
        const struct file *header = file_for(bundler, *include, directive->use);
        if (!header)
            return false;
        buf_add(out, span_between(copied, directive->operand.data));
        buf_add_text(out, header->name);
        copied = span_end(directive->operand);
    }
    buf_add(out, span_between(copied, span_end(text)));
    return true;
}

bool bundle_make(const struct program_text *program, struct buf *source, struct buf *embedded,
                 struct error *why)
{
    struct bundler bundler = {program, .embedded = embedded, .why = why};
    struct cursor cursor = {.rest = program->includes};
    for (struct span include; record_next_named(&cursor, "include", &include);)
        if (record_number(include, "line") == 0)
            return fail(why, FAULT_INVALID, "an option includes %s", record_text(include, "name"));
    if (program->doubt)
        return fail(why, FAULT_INVALID,
                    "there are two headers called %s, and it is not known which one this driver "
                    "reads",
                    program->doubt);
    /* As it is, it shares its entries with a build of the file. */
    if (program->includes.size == 0) {
        buf_set(source, program->source);
        return true;
    }

    index_includes(&bundler);
    struct file root = {"", span_of("0"), program->source, span_of(program->name), USE_SOURCE};
    bool done = rewrite(&bundler, &root, source);
    struct buf text = {0};
    for (size_t i = 0; done && i < bundler.files.count; i++) {
        const struct file *file = bundler.files.at[i];
        buf_resize(&text, 0);
        done = file->use == USE_DATA || rewrite(&bundler, file, &text);
        embedded_add(embedded, span_of(file->name),
                     file->use == USE_DATA ? file->text : buf_span(&text));
    }
    need_memory(!text.failed && !source->failed && !embedded->failed);
    buf_free(&text);
    return done;
}

/* Shows each include to `visit`, but those of the system's files. */
static void visit_own(struct span includes, void (*visit)(struct span include, void *data),
                      void *data)
{
    struct map of_system = {0};
    struct cursor cursor = {.rest = includes};
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        if (is_system(include) || map_get(&of_system, record_get(include, "includer")))
            need_memory(map_put(&of_system, &tool.arena, record_get(include, "node"), data));
        else
            visit(include, data);
    }
}

struct digest_sum {
    struct digest sum;
    struct map seen;
};

static void add_to_sum(struct span include, void *data)
{
    struct digest_sum *all = data;
    const struct span hex = record_get(include, "digest");
    struct digest digest;
    if (!map_get(&all->seen, hex) && digest_parse(hex, &digest))
        for (size_t i = 0; i < DIGEST_SIZE; i++)
            all->sum.bytes[i] ^= digest.bytes[i];
    need_memory(map_put(&all->seen, &tool.arena, hex, all));
}

struct digest headers_digest(struct span includes)
{
    struct digest_sum all = {0};
    visit_own(includes, add_to_sum, &all);
    return all.sum;
}

struct layout {
    struct buf lines;
    struct map seen;
};

/* Equal copies of a header count once. */
static void add_to_layout(struct span include, void *data)
{
    struct layout *layout = data;
    const struct span line =
        span_of(tool_printf("%s %s %s\n", record_text(include, "line"),
                            record_text(include, "digest"), record_text(include, "name")));
    if (!map_get(&layout->seen, line))
        buf_add(&layout->lines, line);
    need_memory(map_put(&layout->seen, &tool.arena, line, layout));
}

struct digest layout_digest(struct span includes)
{
    struct layout layout = {0};
    visit_own(includes, add_to_layout, &layout);
    return digest_of(tool_keep(&layout.lines));
}
