#include "backend/amd/code_object.h"

#include "backend/amd/comgr.h"
#include "backend/kernel_arguments.h"
#include "base/record.h"
#include "cli/tool.h"
#include "os/elf.h"

static const char *text_of(comgr_node map, const char *name)
{
    return comgr_text(comgr_member(map, name));
}

static const char *word_if(comgr_node argument, const char *word)
{
    const char *value = text_of(argument, tool_printf(".is_%s", word));
    return span_matches(span_of(value), NAME_LIST("1", "true")) ? word : "";
}

static void describe_arguments(comgr_node list, struct buf *kernel)
{
    struct buf arguments = {0};
    uint64_t count = 0;
    /* The driver's own arguments come last. */
    for (comgr_node each; (each = comgr_item(list, count)) &&
                          !span_starts(span_of(text_of(each, ".value_kind")), "hidden_");
         count++)
        kernel_add_argument(
            &arguments,
            &(struct argument_words){
                text_of(each, ".name"), span_of(text_of(each, ".type_name")),
                *text_of(each, ".access") ? "global" : text_of(each, ".address_space"),
                text_of(each, ".access"),
                tool_printf("%s %s %s %s", word_if(each, "const"), word_if(each, "restrict"),
                            word_if(each, "volatile"), word_if(each, "pipe"))});
    record_add_number(kernel, "arguments", count);
    if (count)
        record_add_number(kernel, "argument-info", 1);
    buf_add(kernel, tool_keep(&arguments));
}

void code_object_describe(struct span binary, struct buf *kernels)
{
    static const char *const figures[][2] = {{"work-group-size", ".max_flat_workgroup_size"},
                                             {"size-multiple", ".wavefront_size"},
                                             {"simd-width", ".wavefront_size"},
                                             {"registers", ".vgpr_count"},
                                             {"scalar-registers", ".sgpr_count"},
                                             {"local-memory", ".group_segment_fixed_size"},
                                             {"private-memory", ".private_segment_fixed_size"}};
    const comgr_node list = comgr_member(comgr_notes(binary), "amdhsa.kernels");
    struct buf kernel = {0};
    comgr_node each = 0;
    for (size_t index = 0; (each = comgr_item(list, index)); index++) {
        const comgr_node size = comgr_member(each, ".reqd_workgroup_size");
        record_add_text(&kernel, "name", text_of(each, ".name"));
        describe_arguments(comgr_member(each, ".args"), &kernel);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            record_add_text(&kernel, figures[i][0], text_of(each, figures[i][1]));
        /* A scalar register is spilled into a vector register, and not to memory. */
        uint64_t spilled = 0;
        parse_number(span_of(text_of(each, ".vgpr_spill_count")), &spilled);
        record_add_number(&kernel, "spills", 4 * spilled);
        record_add_number(&kernel, "code-size",
                          elf_find_function(binary, text_of(each, ".name")).size);
        if (size)
            record_add_text(&kernel, "required-size",
                            tool_printf("%s,%s,%s", comgr_text(comgr_item(size, 0)),
                                        comgr_text(comgr_item(size, 1)),
                                        comgr_text(comgr_item(size, 2))));
        record_add_buf(kernels, "kernel", &kernel);
    }
    buf_free(&kernel);
    comgr_forget_nodes();
}
