#include "base/settings.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "base/record.h"

enum {
    MAX_CONFIG_SIZE = 1024 * 1024
};

static const struct {
    const char *name;
    const char *variable;
    enum setting_type type;
    uint64_t fallback;
    const char *choices[4];
} table[SETTING_COUNT] = {
    [SETTING_DIR] = {"dir", "CLCC_DIR", SETTING_TEXT, 0},
    [SETTING_PATH] = {"path", "CLCC_PATH", SETTING_TEXT, 0},
    [SETTING_MAX_SIZE] = {"max_size", "CLCC_MAX_SIZE", SETTING_SIZE, UINT64_C(5) << 30},
    [SETTING_DISABLE] = {"disable", "CLCC_DISABLE", SETTING_SWITCH, 0},
    [SETTING_READONLY] = {"readonly", "CLCC_READONLY", SETTING_SWITCH, 0},
    [SETTING_COMPRESS] = {"compress", "CLCC_COMPRESS", SETTING_SWITCH, 0},
    [SETTING_KEEP_SOURCE] = {"keep_source", "CLCC_KEEP_SOURCE", SETTING_SWITCH, 1},
    [SETTING_SHARED] = {"shared", "CLCC_SHARED", SETTING_SWITCH, 0},
    [SETTING_TRACE] = {"trace", "CLCC_TRACE", SETTING_TEXT, 0},
    [SETTING_FINISH] = {"finish",
                        "CLCC_FINISH",
                        SETTING_CHOICE,
                        FINISH_BACKGROUND,
                        {"background", "manual", "inline"}},
    [SETTING_CUBIN] = {"cubin", "CLCC_CUBIN", SETTING_SWITCH, 1},
    [SETTING_TOOL] = {"tool", "CLCC_TOOL", SETTING_TEXT, 0},
    [SETTING_LOCK_WAIT] = {"lock_wait", "CLCC_LOCK_WAIT", SETTING_TIME, 30 * NS_PER_SECOND},
};

const char *setting_name(enum setting setting)
{
    return table[setting].name;
}

const char *setting_variable(enum setting setting)
{
    return table[setting].variable;
}

enum setting_type setting_type(enum setting setting)
{
    return table[setting].type;
}

static bool same_word(struct span text, const char *word)
{
    if (text.size != strlen(word))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] == '-' ? '_' : to_lower(text.data[i])) != to_lower(word[i]))
            return false;
    return true;
}

enum setting setting_find(struct span name)
{
    enum setting setting = 0;
    while (setting < SETTING_COUNT && !same_word(name, table[setting].name) &&
           !same_word(name, table[setting].variable))
        setting++;
    return setting;
}

static bool parse_switch(struct span text, uint64_t *on)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (same_word(text, words[i])) {
            *on = i % 2;
            return true;
        }
    }
    return false;
}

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
    return (text.size == 0 || same_word(text, "b")) && (prefix || amount.fraction.size == 0) &&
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
        if (same_word(text, units[i].name))
            return scale(amount, units[i].ms * NS_PER_MS, ns);
    return false;
}

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* Absolute, so that the application may change its working directory. */
static const char *parse_path(struct arena *arena, struct span text)
{
    const char *home = variable("HOME");
    if (text.size == 0)
        return "";
    if (home && (span_is(text, "~") || span_starts(text, "~/")))
        return path_absolute(arena,
                             arena_printf(arena, "%s%.*s", home, SPAN_ARG(span_after(text, 1))));
    return path_absolute(arena, arena_copy(arena, text));
}

static const char *parse_text(struct arena *arena, enum setting setting, struct span text)
{
    uint64_t on = 0;
    if (setting == SETTING_TRACE && span_is(text, TRACE_TO_STDERR))
        return TRACE_TO_STDERR;
    if (setting == SETTING_TRACE && parse_switch(text, &on))
        return on ? TRACE_TO_STDERR : "";
    if (setting != SETTING_PATH)
        return parse_path(arena, text);

    const char *list = "";
    for (struct span item; span_split(&text, ':', &item);)
        if (item.size)
            list = arena_printf(arena, "%s%s%s", list, *list ? ":" : "", parse_path(arena, item));
    return list;
}

/* Gives NULL, or the choices as a phrase. */
static const char *parse_choice(struct arena *arena, const char *const *choices, struct span text,
                                struct setting_value *value)
{
    const char *phrase = "";
    for (size_t i = 0; choices[i]; i++) {
        if (same_word(text, choices[i])) {
            value->text = choices[i];
            value->number = i;
            return NULL;
        }
        phrase = arena_printf(arena, "%s%s%s", phrase,
                              i == 0           ? ""
                              : choices[i + 1] ? ", "
                                               : " or ",
                              choices[i]);
    }
    return phrase;
}

void settings_set(struct settings *settings, struct arena *arena, enum setting setting,
                  struct span value, const char *origin)
{
    struct setting_value parsed = {.text = "", .origin = origin};
    const char *expected = NULL;
    switch (table[setting].type) {
    case SETTING_TEXT:
        parsed.text = parse_text(arena, setting, value);
        break;
    case SETTING_SIZE:
        if (!parse_size(span_trim(value), &parsed.number))
            expected = "a size such as 500M or 5G";
        break;
    case SETTING_SWITCH:
        if (!parse_switch(span_trim(value), &parsed.number))
            expected = "1 or 0 (also true, false, yes, no, on, off)";
        break;
    case SETTING_TIME:
        if (!parse_time(span_trim(value), &parsed.number))
            expected = "a time such as 500ms or 30s";
        break;
    case SETTING_CHOICE:
        expected = parse_choice(arena, table[setting].choices, span_trim(value), &parsed);
        break;
    }
    if (expected)
        VEC_PUSH(arena, &settings->problems,
                 arena_printf(arena, "%s: %s must be %s, not '%.*s'", origin, table[setting].name,
                              expected, SPAN_ARG(value)));
    else
        settings->value[setting] = parsed;
}

/* Without its quotes, or without a comment after it. */
static struct span bare_value(struct span value)
{
    if (span_starts(value, "\"") || span_starts(value, "'")) {
        const char *close = memchr(value.data + 1, value.data[0], value.size - 1);
        if (close)
            return span_between(value.data + 1, close);
    }
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] == '#' && (i == 0 || is_space(value.data[i - 1])))
            value.size = i;
    return span_trim(value);
}

static void read_line(struct settings *settings, struct arena *arena, struct span line,
                      const char *origin)
{
    const char *equals = span_find(line, "=");
    if (!equals) {
        VEC_PUSH(
            arena, &settings->problems,
            arena_printf(arena, "%s: expected NAME = VALUE, not '%.*s'", origin, SPAN_ARG(line)));
        return;
    }
    const struct span name = span_trim(span_between(line.data, equals));
    const struct span value = bare_value(span_trim(span_between(equals + 1, span_end(line))));
    const enum setting setting = setting_find(name);
    if (setting == SETTING_COUNT)
        VEC_PUSH(arena, &settings->problems,
                 arena_printf(arena, "%s: unknown setting '%.*s'", origin, SPAN_ARG(name)));
    else
        settings_set(settings, arena, setting, value, origin);
}

static void read_file(struct settings *settings, struct arena *arena, const char *path,
                      bool required)
{
    struct buf text = {0};
    struct error error;
    VEC_PUSH(arena, &settings->files, path);
    if (file_read(path, MAX_CONFIG_SIZE, &text, &error) && encoding_clean(&text, path, &error)) {
        buf_replace(&text, "\r\n", "\n");
        buf_replace(&text, "\r", "\n");
        buf_replace(&text, "\xC2\xA0", " "); /* a no-break space, as pasted from a web page */
        arena->failed |= text.failed;
        struct span rest = buf_span(&text);
        struct span line;
        for (size_t number = 1; span_split(&rest, '\n', &line); number++) {
            line = span_trim(line);
            if (line.size && !span_starts(line, "#") && !span_starts(line, ";"))
                read_line(settings, arena, line, arena_printf(arena, "%s:%zu", path, number));
        }
    } else if (required || error.fault != FAULT_ABSENT) {
        arena->failed |= error.fault == FAULT_MEMORY;
        VEC_PUSH(arena, &settings->problems, arena_copy(arena, span_of(error.text)));
    }
    buf_free(&text);
}

/* The XDG rule: the variable if it is absolute, else a folder in HOME. "" when neither is set. */
static const char *xdg_path(struct arena *arena, const char *name, const char *in_home,
                            const char *leaf)
{
    const char *base = variable(name);
    const char *home = variable("HOME");
    if (base && base[0] == '/')
        return path_join(arena, base, span_of(leaf));
    return home ? path_absolute(arena, arena_printf(arena, "%s/%s/%s", home, in_home, leaf)) : "";
}

void settings_reset(struct settings *settings)
{
    *settings = (struct settings){0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const uint64_t number = table[setting].fallback;
        settings->value[setting] = (struct setting_value){
            table[setting].type == SETTING_CHOICE ? table[setting].choices[number] : "", number,
            "default"};
    }
}

void settings_load(struct settings *settings, struct arena *arena)
{
    settings->value[SETTING_DIR].text = xdg_path(arena, "XDG_CACHE_HOME", ".cache", "clcc");

    const char *only = variable("CLCC_CONFIG");
    if (only && strcmp(only, "/dev/null") != 0) {
        read_file(settings, arena, arena_copy(arena, span_of(only)), true);
    } else if (!only) {
        const char *user = xdg_path(arena, "XDG_CONFIG_HOME", ".config", "clcc/clcc.conf");
        read_file(settings, arena, SYSCONFDIR "/clcc.conf", false);
        if (*user)
            read_file(settings, arena, user, false);
    }

    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = variable(table[setting].variable);
        if (value)
            settings_set(settings, arena, setting, span_of(value), table[setting].variable);
    }
}
