#include "catalog/declaration.h"

#include <CL/cl.h>

#include "base/record.h"
#include "cli/print.h"
#include "cli/tool.h"

const char *address_space_name(struct span argument)
{
    switch (record_number(argument, "address")) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
        return "global";
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
        return "local";
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
        return "constant";
    default:
        return "private";
    }
}

static const char *access_prefix(struct span argument)
{
    switch (record_number(argument, "access")) {
    case CL_KERNEL_ARG_ACCESS_READ_ONLY:
        return "read_only ";
    case CL_KERNEL_ARG_ACCESS_WRITE_ONLY:
        return "write_only ";
    case CL_KERNEL_ARG_ACCESS_READ_WRITE:
        return "read_write ";
    default:
        return "";
    }
}

const char *argument_declaration(struct span argument)
{
    const uint64_t qualifiers = record_number(argument, "qualifiers");
    const char *name = record_text(argument, "name");
    struct span type = span_trim(record_get(argument, "type"));
    if (!span_ends(type, "*"))
        return tool_printf("%s%.*s %s", access_prefix(argument), SPAN_ARG(type), name);

    type.size--;
    const bool says_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) &&
                            record_number(argument, "address") != CL_KERNEL_ARG_ADDRESS_CONSTANT;
    return tool_printf(
        "%s %s%s%.*s *%s%s", address_space_name(argument), says_const ? "const " : "",
        qualifiers & CL_KERNEL_ARG_TYPE_VOLATILE ? "volatile " : "", SPAN_ARG(span_trim(type)),
        qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT ? "restrict " : "", name);
}

const char *kernel_declaration(struct span kernel)
{
    struct buf list = {0};
    struct cursor cursor = {.rest = kernel};
    for (struct span argument; record_next_named(&cursor, "argument", &argument);)
        buf_printf(&list, "%s%s", list.size ? ", " : "", argument_declaration(argument));
    if (list.size == 0 && record_number(kernel, "arguments"))
        buf_printf(&list, "%s; this driver names them only with -cl-kernel-arg-info",
                   plural(record_number(kernel, "arguments"), "argument", "arguments"));
    return tool_printf("%s(%s)", record_text(kernel, "name"), tool_keep(&list).data);
}
