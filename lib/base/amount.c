#include "base/amount.h"

#include "base/record.h"

static struct span take_digits(struct span *text)
{
    struct span digits = {text->data, 0};
    while (digits.size < text->size && is_digit(text->data[digits.size]))
        digits.size++;
    *text = span_after(*text, digits.size);
    return digits;
}

struct amount {
    uint64_t whole;
    struct span fraction;
};

/* Leaves the unit in `text`. */
static bool take_amount(struct span *text, struct amount *amount)
{
    amount->fraction = span_of("");
    if (!parse_number(take_digits(text), &amount->whole))
        return false;
    if (span_starts(*text, ".")) {
        *text = span_after(*text, 1);
        amount->fraction = take_digits(text);
    }
    *text = span_trim(*text);
    return true;
}

static bool scale(struct amount amount, uint64_t unit, uint64_t *result)
{
    uint64_t part = 0;
    for (size_t i = amount.fraction.size; i-- > 0;)
        part = (part + unit * (uint64_t)(amount.fraction.data[i] - '0')) / 10;
    return !__builtin_mul_overflow(amount.whole, unit, result) &&
           !__builtin_add_overflow(*result, part, result);
}

bool parse_size(struct span text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    struct amount amount;
    if (!take_amount(&text, &amount))
        return false;
    uint64_t unit = 1;
    const char *prefix =
        text.size && text.data[0] ? strchr(prefixes, to_lower(text.data[0])) : NULL;
    if (prefix) {
        unit <<= 10 * (prefix - prefixes + 1);
        text = span_after(text, text.size > 1 && to_lower(text.data[1]) == 'i' ? 2 : 1);
    }
    return (text.size == 0 || span_is_word(text, "b")) && (prefix || amount.fraction.size == 0) &&
           scale(amount, unit, bytes);
}

bool parse_time(struct span text, uint64_t *ns)
{
    static const struct {
        const char *name;
        uint64_t ms;
    } units[] = {{"ms", 1},      {"", 1000},     {"s", 1000},     {"m", 60000},
                 {"min", 60000}, {"h", 3600000}, {"d", 86400000}, {"w", 604800000}};
    struct amount amount;
    if (!take_amount(&text, &amount))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (span_is_word(text, units[i].name))
            return scale(amount, units[i].ms * NS_PER_MS, ns);
    return false;
}
