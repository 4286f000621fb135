#include "build/constants.h"

#include <errno.h>
#include <stdlib.h>

#include "base/record.h"
#include "cli/tool.h"
#include "key/spirv.h"

static bool split_option(const char *text, uint32_t *id, const char **value)
{
    const char *equals = strchr(text, '=');
    uint64_t number = 0;
    if (!equals || !equals[1] || !parse_number(span_trim(span_between(text, equals)), &number) ||
        number > UINT32_MAX)
        return false;
    *id = (uint32_t)number;
    *value = arena_copy(&tool.arena, span_trim(span_of(equals + 1)));
    return true;
}

void check_constant_option(const char *text)
{
    uint32_t id = 0;
    const char *value = NULL;
    if (!split_option(text, &id, &value))
        die_usage("--spec needs ID=VALUE, as in 1=64, not '%s'", text);
}

/* SPIR-V for OpenCL does not say whether an integer is signed. A value is therefore accepted if it
 * fits either the signed or the unsigned range. */
static bool parse_integer(const char *text, size_t size, uint64_t *bits)
{
    char *end = NULL;
    const bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    const uint64_t most = UINT64_MAX >> (64 - 8 * size);
    errno = 0;
    const uint64_t amount =
        strtoull(digits, &end, digits[0] == '0' && to_lower(digits[1]) == 'x' ? 16 : 10);
    *bits = negative ? 0 - amount : amount;
    return is_digit(digits[0]) && !*end && errno == 0 && amount <= (negative ? most / 2 + 1 : most);
}

static bool parse_value(const char *text, struct constant constant, struct buf *bytes)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } value = {0};
    uint64_t bits = 0;
    bool valid = false;
    if (constant.type == CONSTANT_BOOL) {
        value.u8 = span_matches(span_of(text), NAME_LIST("1", "true"));
        valid = value.u8 || span_matches(span_of(text), NAME_LIST("0", "false"));
    } else if (constant.type == CONSTANT_FLOAT && constant.size >= sizeof(float)) {
        char *end = NULL;
        errno = 0;
        if (constant.size == sizeof(float))
            value.f32 = strtof(text, &end);
        else
            value.f64 = strtod(text, &end);
        valid = end != text && (!*end || strcmp(end, "f") == 0) && errno == 0;
    } else if (constant.type == CONSTANT_INTEGER || span_starts(span_of(text), "0x")) {
        valid = parse_integer(text, constant.size, &bits);
        if (constant.size == 1)
            value.u8 = (uint8_t)bits;
        else if (constant.size == 2)
            value.u16 = (uint16_t)bits;
        else if (constant.size == 4)
            value.u32 = (uint32_t)bits;
        else
            value.u64 = bits;
    }
    buf_set(bytes, (struct span){(const char *)&value, constant.size});
    return valid;
}

static const char *type_name(struct constant constant)
{
    if (constant.type == CONSTANT_BOOL)
        return "true or false";
    if (constant.type == CONSTANT_FLOAT && constant.size < sizeof(float))
        return "the bits of a half, as 0x3c00";
    return tool_printf("%s of %zu bits",
                       constant.type == CONSTANT_FLOAT ? "a floating-point number" : "an integer",
                       8 * constant.size);
}

bool parse_constants(const text_list *options, struct span module, const char *name,
                     struct span *constants, struct error *error)
{
    struct buf record = {0};
    struct buf bytes = {0};
    bool done = true;
    for (size_t i = 0; done && i < options->count; i++) {
        uint32_t id = 0;
        const char *value = "";
        struct constant constant;
        split_option(options->at[i], &id, &value);
        done = spirv_find_constant(module, id, name, &constant, error) &&
               (parse_value(value, constant, &bytes) ||
                fail(error, FAULT_INVALID, "specialization constant %u of %s is %s, not '%s'", id,
                     name, type_name(constant), value));
        constants_set(&record, id, buf_span(&bytes));
    }
    record.failed |= bytes.failed;
    buf_free(&bytes);
    *constants = tool_keep(&record);
    return done;
}
