#include "backend/opencl/ir.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "base/map.h"
#include "base/record.h"
#include "cli/tool.h"

enum address_space {
    SPACE_PRIVATE,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_LOCAL,
    SPACE_COUNT
};

struct symbol {
    struct span name;
    struct span head; /* its first line */
    struct span text; /* all that may name other symbols */
    bool is_variable;
    bool is_defined;
    bool is_on_path; /* from the kernel that is being followed */
    bool is_blamed;
    const struct symbol *reached_from; /* the latest kernel */
};

struct module {
    struct arena arena;
    struct map symbols;
    struct map definitions; /* of types and metadata, as in "%struct.s" and "!14" */
    VEC(struct symbol *) kernels;
    struct buf *log;
    bool is_sound;
};

/* The text starts with the name's mark, such as '@', which is a part of the result. */
static struct span name_at(const char *text)
{
    return (struct span){text, text[1] == '"' ? 2 + strcspn(text + 2, "\"\n") + 1
                                              : 1 + strcspn(text + 1, " ,()*[]{}<>\n")};
}

static bool skip(const char **at, const char *text)
{
    const bool is_there = strncmp(*at, text, strlen(text)) == 0;
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

/* ---- Types ---- */

struct layout {
    uint64_t size;
    uint64_t alignment;
};

static const struct layout pointer = {8, 8};

static struct layout read_type(const struct module *module, const char **at);

static struct layout read_members(const struct module *module, const char **at, bool is_packed)
{
    struct layout whole = {0, 1};
    while (skip(at, " ") && **at != '}') {
        const struct layout member = read_type(module, at);
        const uint64_t alignment = is_packed ? 1 : member.alignment;
        whole.size = round_up(whole.size, alignment) + member.size;
        whole.alignment = alignment > whole.alignment ? alignment : whole.alignment;
        skip(at, ",");
    }
    skip(at, is_packed ? "}>" : "}");
    return (struct layout){round_up(whole.size, whole.alignment), whole.alignment};
}

static struct layout read_elements(const struct module *module, const char **at, bool is_vector)
{
    char *end = NULL;
    const uint64_t count = strtoull(*at, &end, 10);
    *at = end;
    skip(at, " x ");
    const struct layout element = read_type(module, at);
    const uint64_t size = element.size * (is_vector && count == 3 ? 4 : count);
    skip(at, is_vector ? ">" : "]");
    return (struct layout){size, is_vector && size ? size : element.alignment};
}

static bool skip_pointer_marks(const char **at)
{
    const char *start = *at;
    while (skip(at, "*") || skip(at, " addrspace(")) {
        *at += strspn(*at, "0123456789");
        skip(at, ")");
    }
    return *at != start;
}

static struct layout read_named(const struct module *module, const char **at)
{
    const struct span name = name_at(*at);
    const char *definition = map_get(&module->definitions, name);
    *at = span_end(name);
    /* A structure may hold a pointer to itself. */
    return skip_pointer_marks(at) || !definition || !skip(&definition, "type ")
               ? pointer
               : read_type(module, &definition);
}

static struct layout read_word(const char **at)
{
    const struct span word = {*at, strspn(*at, "abcdefghijklmnopqrstuvwxyz0123456789")};
    uint64_t bits = span_is(word, "half") ? 16 : span_is(word, "float") ? 32 : 64;
    if (span_starts(word, "i"))
        parse_number(span_after(word, 1), &bits);
    *at = span_end(word);
    return bits > 8 ? (struct layout){bits / 8, bits / 8} : (struct layout){1, 1};
}

static struct layout read_type(const struct module *module, const char **at)
{
    const struct layout layout = skip(at, "<{")  ? read_members(module, at, true)
                                 : skip(at, "{") ? read_members(module, at, false)
                                 : skip(at, "<") ? read_elements(module, at, true)
                                 : skip(at, "[") ? read_elements(module, at, false)
                                 : **at == '%'   ? read_named(module, at)
                                                 : read_word(at);
    return skip_pointer_marks(at) ? pointer : layout;
}

/* ---- Symbols ---- */

static struct symbol *add_symbol(struct module *module, struct span line)
{
    struct symbol *symbol = tool_alloc(sizeof *symbol);
    const struct span name = name_at(span_find(line, "@"));
    *symbol =
        (struct symbol){span_after(name, 1), line, span_between(span_end(name), span_end(line)),
                        .is_variable = line.data == name.data,
                        .is_defined = !span_starts(line, "declare ") &&
                                      strncmp(span_end(name), " = external ", 12) != 0};
    need_memory(map_put(&module->symbols, &module->arena, name, symbol));
    if (span_starts(line, "define ") &&
        span_find(span_between(line.data, name.data), "spir_kernel"))
        need_memory(VEC_PUSH(&module->arena, &module->kernels, symbol));
    return symbol;
}

static void read_module(struct module *module, struct span text)
{
    struct symbol *latest = NULL;
    for (struct span line; span_split(&text, '\n', &line);) {
        if (span_matches(line, NAME_LIST("@*", "define *", "declare *")) && span_find(line, "@"))
            latest = add_symbol(module, line);
        else if (span_is(line, "}") && latest)
            latest->text = span_between(latest->text.data, line.data);
        else if (span_matches(line, NAME_LIST("%*", "!*")) && span_find(line, " = "))
            need_memory(map_put(&module->definitions, &module->arena, name_at(line.data),
                                (void *)(span_find(line, " = ") + 3)));
    }
}

static void add_variable(const struct module *module, const struct symbol *variable,
                         uint64_t *memory)
{
    const char *at = span_find(variable->text, " addrspace(");
    if (!at)
        return;
    char *end = NULL;
    const uint64_t space = strtoull(at + strlen(" addrspace("), &end, 10);
    at = end;
    if (space >= SPACE_COUNT || !(skip(&at, ") global ") || skip(&at, ") constant ")))
        return;
    const struct layout layout = read_type(module, &at);
    memory[space] = round_up(memory[space], layout.alignment) + layout.size;
}

static void blame(struct module *module, struct symbol *symbol, const char *before,
                  const char *after)
{
    if (!symbol->is_blamed)
        buf_printf(module->log, "error: %s%.*s%s\n", before, SPAN_ARG(symbol->name), after);
    symbol->is_blamed = true;
    module->is_sound = false;
}

/* Adds up, for each address space, the variables that the symbol leads to. */
static void follow(struct module *module, const struct symbol *kernel, struct symbol *symbol,
                   uint64_t *memory)
{
    if (symbol->is_on_path)
        blame(module, symbol, "the function ", " calls itself, and OpenCL C has no recursion");
    if (symbol->reached_from == kernel)
        return;
    symbol->reached_from = kernel;
    if (!symbol->is_defined &&
        !span_matches(symbol->name, NAME_LIST("_Z*", "__*", "llvm.*", "printf")))
        blame(module, symbol, "unresolved external symbol ", "");
    if (symbol->is_variable)
        add_variable(module, symbol, memory);
    symbol->is_on_path = !symbol->is_variable;
    const char *end = span_end(symbol->text);
    for (const char *at = symbol->text.data; (at = memchr(at, '@', (size_t)(end - at))); at++) {
        struct symbol *other = map_get(&module->symbols, name_at(at));
        if (other)
            follow(module, kernel, other, memory);
    }
    symbol->is_on_path = false;
}

/* ---- Kernels ---- */

/* Gives what stands between the braces of one of the kernel's metadata. */
static struct span metadata_of(const struct module *module, const struct symbol *kernel,
                               const char *label)
{
    const char *found = span_find(kernel->head, label);
    const char *list = found ? map_get(&module->definitions, name_at(found + strlen(label))) : NULL;
    return list && skip(&list, "!{") ? span_until(list, '}') : span_of("");
}

/* With NULL, it counts them all. */
static uint64_t count_items(struct span list, const char *item)
{
    uint64_t count = 0;
    for (struct span each; span_split(&list, ',', &each);)
        count += !item || span_is(span_trim(each), item);
    return count;
}

static uint64_t argument_bytes(const struct module *module, const struct symbol *kernel)
{
    uint64_t bytes = 0;
    for (const char *at = kernel->text.data; skip(&at, "(") || skip(&at, ", ");) {
        const char *start = at;
        for (size_t depth = 0; *at && (depth || !strchr(",)", *at)); at++)
            depth += strchr("([{", *at) ? 1 : strchr(")]}", *at) ? SIZE_MAX : 0;
        const char *copied = span_find(span_between(start, at), " byval(");
        const char *type = copied ? copied + strlen(" byval(") : start;
        const struct layout layout = at > start ? read_type(module, &type) : (struct layout){0, 1};
        bytes = round_up(bytes, layout.alignment) + layout.size;
    }
    return bytes;
}

/* A name that is not ASCII stands in quotes, with each such byte as a backslash and two digits. */
static struct span plain_name(struct span name)
{
    struct buf text = {0};
    for (const char *at = name.data; at < span_end(name); at++) {
        if (*at == '\\') {
            buf_add_number(&text, strtoul((const char[]){at[1], at[2], 0}, NULL, 16), 1);
            at += 2;
        } else if (*at != '"') {
            buf_add_char(&text, *at);
        }
    }
    return tool_keep(&text);
}

static void describe_kernel(struct module *module, struct symbol *kernel, struct buf *kernels)
{
    const struct span spaces = metadata_of(module, kernel, "!kernel_arg_addr_space ");
    const struct span accesses = metadata_of(module, kernel, "!kernel_arg_access_qual ");
    uint64_t memory[SPACE_COUNT] = {0};
    struct buf record = {0};
    struct buf size = {0};
    follow(module, kernel, kernel, memory);
    buf_set(&size, metadata_of(module, kernel, "!reqd_work_group_size "));
    buf_replace(&size, "i32", "");
    buf_replace(&size, " ", "");
    record_add(&record, "name", plain_name(kernel->name));
    record_add_number(&record, "arguments", count_items(spaces, NULL));
    if (size.size)
        record_add_buf(&record, "required-size", &size);
    record_add_number(&record, "local-memory", memory[SPACE_LOCAL]);
    record_add_number(&record, "constant-memory", memory[SPACE_CONSTANT]);
    record_add_number(&record, "argument-bytes", argument_bytes(module, kernel));
    record_add_number(&record, "constant-arguments", count_items(spaces, "i32 2"));
    record_add_number(&record, "read-images", count_items(accesses, "!\"read_only\""));
    record_add_number(&record, "written-images", count_items(accesses, "!\"write_only\""));
    record_add_buf(kernels, "kernel", &record);
    buf_free(&record);
    buf_free(&size);
}

bool ir_describe(const char *text, struct buf *kernels, struct buf *log)
{
    struct module module = {.log = log, .is_sound = true};
    read_module(&module, span_of(text));
    VEC_EACH(kernel, &module.kernels)
        describe_kernel(&module, *kernel, kernels);
    arena_free(&module.arena);
    return module.is_sound;
}
