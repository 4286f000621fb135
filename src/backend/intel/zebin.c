#include "backend/intel/zebin.h"

#include <stdlib.h>
#include <yaml.h>

#include "backend/backend.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

#define SYMBOL_TABLE "Intel_Symbol_Table_Void_Program"
#define SPILL_WARNING "spilled around "

enum {
    REGISTER_SIZE = 32
};

/* A node that does not exist has no `node`, and may be asked like any other. */
struct yaml_place {
    yaml_document_t *document;
    yaml_node_t *node;
};

static struct yaml_place read_info(struct span text, yaml_document_t *document)
{
    yaml_parser_t parser;
    need_memory(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    const bool is_read = yaml_parser_load(&parser, document);
    yaml_parser_delete(&parser);
    return (struct yaml_place){document, is_read ? yaml_document_get_root_node(document) : NULL};
}

static struct yaml_place place_at(struct yaml_place from, int id)
{
    return (struct yaml_place){from.document, yaml_document_get_node(from.document, id)};
}

static const char *text_at(struct yaml_place place)
{
    return place.node && place.node->type == YAML_SCALAR_NODE
               ? (const char *)place.node->data.scalar.value
               : "";
}

static struct yaml_place member(struct yaml_place map, const char *name)
{
    if (map.node && map.node->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = map.node->data.mapping.pairs.start;
             pair < map.node->data.mapping.pairs.top; pair++)
            if (strcmp(text_at(place_at(map, pair->key)), name) == 0)
                return place_at(map, pair->value);
    return (struct yaml_place){0};
}

static const char *text_of(struct yaml_place map, const char *name)
{
    return text_at(member(map, name));
}

static size_t count_items(struct yaml_place list)
{
    return list.node && list.node->type == YAML_SEQUENCE_NODE
               ? (size_t)(list.node->data.sequence.items.top - list.node->data.sequence.items.start)
               : 0;
}

static struct yaml_place item(struct yaml_place list, size_t index)
{
    return index < count_items(list) ? place_at(list, list.node->data.sequence.items.start[index])
                                     : (struct yaml_place){0};
}

static struct yaml_place item_named(struct yaml_place list, const char *name)
{
    for (size_t i = 0; i < count_items(list); i++)
        if (strcmp(text_of(item(list, i), "name"), name) == 0)
            return item(list, i);
    return (struct yaml_place){0};
}

static uint64_t number_of(struct yaml_place map, const char *name)
{
    uint64_t number = 0;
    parse_number(span_of(text_of(map, name)), &number);
    return number;
}

/* `named` lists the arguments only after -cl-kernel-arg-info. `passed` lacks some unused ones. */
static void describe_arguments(struct yaml_place passed, struct yaml_place named,
                               struct buf *kernel)
{
    uint64_t count = count_items(named);
    for (size_t i = 0; i < count_items(passed); i++)
        if (member(item(passed, i), "arg_index").node &&
            number_of(item(passed, i), "arg_index") >= count)
            count = number_of(item(passed, i), "arg_index") + 1;
    record_add_number(kernel, "arguments", count);
    if (count)
        record_add_number(kernel, "argument-info", count_items(named) > 0);
    for (size_t i = 0; i < count_items(named); i++) {
        const struct yaml_place each = item(named, i);
        kernel_add_argument(
            kernel, &(struct argument_words){
                        text_of(each, "name"), span_until(text_of(each, "type_name"), ';'),
                        text_of(each, "address_qualifier"), text_of(each, "access_qualifier"),
                        text_of(each, "type_qualifiers")});
    }
}

uint64_t intel_spills_in_log(const char *log, const char *kernel)
{
    const char *line = strstr(log, tool_printf("warning: kernel %s ", kernel));
    const char *count = line ? span_find(span_until(line, '\n'), SPILL_WARNING) : NULL;
    return count ? REGISTER_SIZE * strtoull(count + strlen(SPILL_WARNING), NULL, 10) : 0;
}

/* A thread's scratch space holds its spills and some of its private arrays, and its size is rounded
 * up. Older compilers tell only that size. */
static void describe_memory(struct yaml_place info, const char *log, struct buf *kernel)
{
    const struct yaml_place settings = member(info, "execution_env");
    const struct yaml_place buffers = member(info, "per_thread_memory_buffers");
    const uint64_t width = number_of(settings, "simd_size");
    if (width && (member(settings, "spill_size").node || member(settings, "private_size").node)) {
        record_add_number(kernel, "spills", number_of(settings, "spill_size"));
        record_add_number(kernel, "private-memory", number_of(settings, "private_size") / width);
        return;
    }
    uint64_t outside = 0;
    bool has_scratch = false;
    bool may_hide_arrays = false;
    for (size_t i = 0; i < count_items(buffers); i++) {
        const bool is_scratch = strcmp(text_of(item(buffers, i), "type"), "scratch") == 0;
        has_scratch |= is_scratch;
        may_hide_arrays |=
            is_scratch && strcmp(text_of(item(buffers, i), "usage"), "spill_fill_space") != 0;
        outside += is_scratch ? 0 : number_of(item(buffers, i), "size");
    }
    if (log || !has_scratch)
        record_add_number(kernel, "spills",
                          log ? intel_spills_in_log(log, text_of(info, "name")) : 0);
    if (may_hide_arrays)
        record_add_text(kernel, "private-memory", FIGURE_NOT_TOLD);
    else
        record_add_number(kernel, "private-memory", outside);
}

void zebin_describe(struct span binary, const char *log, struct buf *kernels)
{
    yaml_document_t document = {0};
    const struct yaml_place info = read_info(elf_find_section(binary, ".ze_info"), &document);
    const struct yaml_place list = member(info, "kernels");
    struct buf kernel = {0};
    for (size_t i = 0; i < count_items(list); i++) {
        const char *name = text_of(item(list, i), "name");
        const struct yaml_place settings = member(item(list, i), "execution_env");
        const struct yaml_place size = member(settings, "required_work_group_size");
        if (strcmp(name, SYMBOL_TABLE) == 0)
            continue;
        record_add_text(&kernel, "name", name);
        describe_arguments(member(item(list, i), "payload_arguments"),
                           member(item_named(member(info, "kernels_misc_info"), name), "args_info"),
                           &kernel);
        record_add_number(&kernel, "local-memory", number_of(settings, "slm_size"));
        record_add_number(&kernel, "registers", number_of(settings, "grf_count"));
        record_add_number(&kernel, "simd-width", number_of(settings, "simd_size"));
        record_add_number(&kernel, "code-size", elf_find_function(binary, name).size);
        record_add_number(&kernel, "barriers", number_of(settings, "barrier_count"));
        describe_memory(item(list, i), log, &kernel);
        if (size.node)
            record_add_text(&kernel, "required-size",
                            tool_printf("%s,%s,%s", text_at(item(size, 0)), text_at(item(size, 1)),
                                        text_at(item(size, 2))));
        record_add_buf(kernels, "kernel", &kernel);
    }
    buf_free(&kernel);
    yaml_document_delete(&document);
}

/* Turns an item of a list into empty lines, so that nothing in the file moves. */
static void erase(struct span text, struct yaml_place place)
{
    char *at = (char *)text.data;
    /* An item ends where the next thing starts, or with the text. */
    const size_t end_line = place.node ? place.node->end_mark.line : 0;
    for (size_t line = 0; at < span_end(text) && line < end_line; at++) {
        const bool ends_line = *at == '\n';
        if (line >= place.node->start_mark.line)
            *at = '\n';
        line += ends_line;
    }
}

void zebin_hide_symbol_table(struct buf *binary)
{
    yaml_document_t document = {0};
    const struct span text = elf_find_section(buf_span(binary), ".ze_info");
    const struct yaml_place info = read_info(text, &document);
    const struct yaml_place kernels = member(info, "kernels");
    /* The later one goes first, since erasing adds lines. */
    if (!member(info, "functions").node && !span_find(text, "has_stack_calls") &&
        !elf_find_section(buf_span(binary), ".rel.text." SYMBOL_TABLE).size &&
        count_items(kernels) > 1) {
        erase(text, item_named(member(info, "kernels_misc_info"), SYMBOL_TABLE));
        erase(text, item_named(kernels, SYMBOL_TABLE));
    }
    yaml_document_delete(&document);
}
