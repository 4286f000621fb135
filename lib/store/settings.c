#include "store/settings.h"

#include <stdlib.h>

#include "base/path.h"
#include "os/encoding.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/self.h"

enum {
    MAX_CONFIG_SIZE = 1024 * 1024
};

static const struct {
    const char *name;
    const char *variable;
    enum setting_type type;
    uint64_t fallback;
    const char *choices[4];
} setting_table[SETTING_COUNT] = {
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
    [SETTING_MACHINE_CODE] = {"cubin", "CLCC_CUBIN", SETTING_SWITCH, 1},
    [SETTING_LOOK_AHEAD] = {"look_ahead", "CLCC_LOOK_AHEAD", SETTING_SWITCH, 1},
    [SETTING_PORTABLE] = {"portable", "CLCC_PORTABLE", SETTING_SWITCH, 1},
    [SETTING_TOOL] = {"tool", "CLCC_TOOL", SETTING_TEXT, 0},
    [SETTING_LOCK_WAIT] = {"lock_wait", "CLCC_LOCK_WAIT", SETTING_TIME, 30 * NS_PER_SECOND},
    [SETTING_TRUSTED_OPTIONS] = {"trusted_options", "CLCC_TRUSTED_OPTIONS", SETTING_TEXT, 0},
    [SETTING_REMOTE] = {"remote", "CLCC_REMOTE", SETTING_TEXT, 0},
    [SETTING_REMOTE_TOKEN] = {"remote_token", "CLCC_REMOTE_TOKEN", SETTING_SECRET, 0},
    [SETTING_REMOTE_USER] = {"remote_user", "CLCC_REMOTE_USER", SETTING_SECRET, 0},
    [SETTING_REMOTE_PASSWORD] = {"remote_password", "CLCC_REMOTE_PASSWORD", SETTING_SECRET, 0},
    [SETTING_REMOTE_CA] = {"remote_ca", "CLCC_REMOTE_CA", SETTING_TEXT, 0},
    [SETTING_REMOTE_TIMEOUT] = {"remote_timeout", "CLCC_REMOTE_TIMEOUT", SETTING_TIME,
                                NS_PER_SECOND},
    [SETTING_REMOTE_PAUSE] = {"remote_pause", "CLCC_REMOTE_PAUSE", SETTING_TIME,
                              60 * NS_PER_SECOND},
    [SETTING_REMOTE_MAX_SIZE] = {"remote_max_size", "CLCC_REMOTE_MAX_SIZE", SETTING_SIZE,
                                 UINT64_C(256) << 20},
    [SETTING_REMOTE_PUSH] = {"remote_push", "CLCC_REMOTE_PUSH", SETTING_SWITCH, 0},
    [SETTING_REMOTE_STRIP] = {"remote_strip", "CLCC_REMOTE_STRIP", SETTING_SWITCH, 0},
    [SETTING_TRUSTED_KEYS] = {"trusted_keys", "CLCC_TRUSTED_KEYS", SETTING_TEXT, 0},
    [SETTING_SIGNING_KEY] = {"signing_key", "CLCC_SIGNING_KEY", SETTING_SECRET, 0},
};

const char *setting_name(enum setting setting)
{
    return setting_table[setting].name;
}

const char *setting_variable(enum setting setting)
{
    return setting_table[setting].variable;
}

enum setting_type setting_type(enum setting setting)
{
    return setting_table[setting].type;
}

const char *url_shown(struct arena *arena, const char *url)
{
    const size_t scheme = strspn(url, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ3");
    const int kept = span_starts(span_of(url + scheme), "://") ? (int)scheme + 3 : 0;
    const char *at = strrchr(url, '@');
    const char *host = at ? at + 1 : url + kept;
    /* If an '@' stands within a query, it is not clear where the host is, so none is shown. */
    if (at && memchr(url, '?', (size_t)(at - url)))
        host = "";
    return arena_printf(arena, "%.*s%.*s", kept, url, (int)strcspn(host, "?#"), host);
}

const char *setting_shown(const struct settings *settings, struct arena *arena,
                          enum setting setting)
{
    const char *text = settings->value[setting].text;
    if (*text && (setting_table[setting].type == SETTING_SECRET || strstr(text, SECRET_KEY_PREFIX)))
        return "(hidden)";
    return setting == SETTING_REMOTE ? url_shown(arena, text) : text;
}

enum setting setting_find(struct span name)
{
    enum setting setting = 0;
    while (setting < SETTING_COUNT && !span_is_word(name, setting_table[setting].name) &&
           !span_is_word(name, setting_table[setting].variable))
        setting++;
    return setting;
}

static bool parse_switch(struct span text, uint64_t *on)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (span_is_word(text, words[i])) {
            *on = i % 2;
            return true;
        }
    }
    return false;
}

const char *settings_variable(const char *name)
{
    const char *value = variable_get(name);
    return value && *value ? value : NULL;
}

/* The result is absolute, so that the application may change its working directory. */
static const char *parse_path(struct arena *arena, struct span text)
{
    const char *home = settings_variable(usual_places.home);
    if (text.size == 0)
        return "";
    if (home && (span_is(text, "~") || span_starts(text, "~/")))
        return path_absolute(arena,
                             arena_printf(arena, "%s%.*s", home, SPAN_ARG(span_after(text, 1))));
    return path_absolute(arena, arena_copy(arena, text));
}

static const char *parse_key_or_path(struct arena *arena, struct span text)
{
    text = span_trim(text);
    return span_starts(text, PUBLIC_KEY_PREFIX) || span_starts(text, SECRET_KEY_PREFIX)
               ? arena_copy(arena, text)
               : parse_path(arena, text);
}

static const char *parse_list(struct arena *arena, struct span text, char separator,
                              const char *(*parse)(struct arena *arena, struct span item))
{
    const char *list = "";
    for (struct span item; span_split(&text, separator, &item);)
        if (item.size)
            list = arena_printf(arena, "%s%.*s%s", list, *list != '\0', &separator,
                                parse(arena, item));
    return list;
}

/* Puts one space between the words. */
static const char *parse_words(struct arena *arena, struct span text)
{
    struct buf words = {0};
    text = span_trim(text);
    for (size_t i = 0; i < text.size; i++)
        if (!is_space(text.data[i]))
            buf_add_char(&words, text.data[i]);
        else if (!is_space(text.data[i + 1]))
            buf_add_char(&words, ' ');
    const char *copy = arena_copy(arena, buf_span(&words));
    arena->failed |= words.failed;
    buf_free(&words);
    return copy;
}

static const char *parse_text(struct arena *arena, enum setting setting, struct span text)
{
    uint64_t on = 0;
    switch (setting) {
    case SETTING_TRACE:
        if (span_is(text, TRACE_TO_STDERR) || parse_switch(text, &on))
            return on || span_is(text, TRACE_TO_STDERR) ? TRACE_TO_STDERR : "";
        return parse_path(arena, text);
    case SETTING_PATH:
        return parse_list(arena, text, PATH_LIST_SEPARATOR, parse_path);
    case SETTING_TRUSTED_KEYS:
        return parse_list(arena, text, ',', parse_key_or_path);
    case SETTING_TRUSTED_OPTIONS:
        return parse_words(arena, text);
    case SETTING_SIGNING_KEY:
        return parse_key_or_path(arena, text);
    case SETTING_REMOTE:
        return parse_switch(span_trim(text), &on) && !on ? "" : arena_copy(arena, span_trim(text));
    default:
        return setting_table[setting].type == SETTING_SECRET ? arena_copy(arena, span_trim(text))
                                                             : parse_path(arena, text);
    }
}

/* Gives NULL on success. Otherwise it gives a phrase that lists the choices. */
static const char *parse_choice(struct arena *arena, const char *const *choices, struct span text,
                                struct setting_value *value)
{
    const char *phrase = "";
    for (size_t i = 0; choices[i]; i++) {
        if (span_is_word(text, choices[i])) {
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
    switch (setting_table[setting].type) {
    case SETTING_TEXT:
    case SETTING_SECRET:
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
        else if (setting == SETTING_REMOTE_TIMEOUT && parsed.number < NS_PER_MS)
            expected = "1ms or more";
        break;
    case SETTING_CHOICE:
        expected = parse_choice(arena, setting_table[setting].choices, span_trim(value), &parsed);
        break;
    }
    if (expected)
        VEC_PUSH(arena, &settings->problems,
                 arena_printf(arena, "%s: %s must be %s, not '%.*s'", origin,
                              setting_table[setting].name, expected, SPAN_ARG(value)));
    else
        settings->value[setting] = parsed;
}

/* Gives the value without its quotes, or else without a comment that follows it. */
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

/* A message quotes only what looks like a name. Anything else may be a misplaced credential. */
static bool looks_like_name(struct span text)
{
    enum {
        LONGEST = 24
    };
    for (size_t i = 0; i < text.size; i++)
        if (!is_letter(text.data[i]) && text.data[i] != '_' && text.data[i] != '-')
            return false;
    return text.size <= LONGEST;
}

/* A '$' in a password, an address or an option is taken as it is. */
static bool names_files(enum setting setting)
{
    return setting == SETTING_SIGNING_KEY ||
           (setting_table[setting].type == SETTING_TEXT && setting != SETTING_REMOTE &&
            setting != SETTING_TRUSTED_OPTIONS);
}

static struct span variable_name(struct span text)
{
    size_t size = 0;
    while (size < text.size && (is_letter(text.data[size]) || text.data[size] == '_' ||
                                (size > 0 && is_digit(text.data[size]))))
        size++;
    return span_first(text, size);
}

/* Replaces $NAME and ${NAME}. It gives NULL on success, and otherwise says what is wrong. */
static const char *expand_variables(struct arena *arena, struct span text, struct buf *expanded)
{
    for (const char *dollar; (dollar = span_find(text, "$"));) {
        buf_add(expanded, span_between(text.data, dollar));
        text = span_between(dollar + 1, span_end(text));
        const bool braced = span_starts(text, "{");
        const struct span name = variable_name(span_after(text, braced));
        text = span_after(text, braced + name.size);
        if (braced && (name.size == 0 || !span_starts(text, "}")))
            return "has a '${' that no name and '}' follow";
        text = span_after(text, braced);
        const char *value = name.size ? settings_variable(arena_copy(arena, name)) : "$";
        if (!value)
            return arena_printf(arena, "uses $%.*s, which is not set", SPAN_ARG(name));
        buf_add_text(expanded, value);
    }
    buf_add(expanded, text);
    return NULL;
}

static void set_expanded(struct settings *settings, struct arena *arena, enum setting setting,
                         struct span value, const char *origin)
{
    struct buf expanded = {0};
    const char *fault = expand_variables(arena, value, &expanded);
    if (fault)
        VEC_PUSH(arena, &settings->problems,
                 arena_printf(arena, "%s: %s %s", origin, setting_table[setting].name, fault));
    else
        settings_set(settings, arena, setting, buf_span(&expanded), origin);
    arena->failed |= expanded.failed;
    buf_free(&expanded);
}

static void read_setting_line(struct settings *settings, struct arena *arena, struct span line,
                              const char *origin)
{
    const char *equals = span_find(line, "=");
    if (!equals) {
        VEC_PUSH(arena, &settings->problems,
                 arena_printf(arena, "%s: expected NAME = VALUE", origin));
        return;
    }
    const struct span name = span_trim(span_between(line.data, equals));
    const struct span typed = span_trim(span_between(equals + 1, span_end(line)));
    const struct span value = bare_value(typed);
    const enum setting setting = setting_find(name);
    if (setting == SETTING_COUNT)
        VEC_PUSH(arena, &settings->problems,
                 looks_like_name(name)
                     ? arena_printf(arena, "%s: unknown setting '%.*s'", origin, SPAN_ARG(name))
                     : arena_printf(arena, "%s: unknown setting", origin));
    else if (names_files(setting) && !span_starts(typed, "'"))
        set_expanded(settings, arena, setting, value, origin);
    else
        settings_set(settings, arena, setting, value, origin);
}

static void read_file(struct settings *settings, struct arena *arena, const char *path,
                      bool required)
{
    struct buf text = {0};
    struct error error;
    VEC_PUSH(arena, &settings->files, path);
    bool is_read = file_read(path, MAX_CONFIG_SIZE, &text, &error);
    if (is_read)
        is_read = encoding_clean(&text, path, &error);
    if (is_read) {
        buf_replace(&text, "\r\n", "\n");
        buf_replace(&text, "\r", "\n");
        buf_replace(&text, "\xC2\xA0", " "); /* a no-break space, as pasted from a web page */
        arena->failed |= text.failed;
        struct span rest = buf_span(&text);
        struct span line;
        for (size_t number = 1; span_split(&rest, '\n', &line); number++) {
            line = span_trim(line);
            if (line.size && !span_starts(line, "#") && !span_starts(line, ";"))
                read_setting_line(settings, arena, line,
                                  arena_printf(arena, "%s:%zu", path, number));
        }
    } else if (required || error.fault != FAULT_ABSENT) {
        arena->failed |= error.fault == FAULT_MEMORY;
        VEC_PUSH(arena, &settings->problems, arena_copy(arena, span_of(error.text)));
    }
    buf_free(&text);
}

/* Follows the XDG rule: it uses the variable if that is absolute, and else a folder in HOME. It
 * gives "" when neither is set. */
static const char *xdg_path(struct arena *arena, const char *name, const char *in_home,
                            const char *leaf)
{
    const char *base = settings_variable(name);
    const char *home = settings_variable(usual_places.home);
    if (path_root_size(span_of(base)))
        return path_join(arena, base, span_of(leaf));
    return home ? path_absolute(arena, arena_printf(arena, "%s/%s/%s", home, in_home, leaf)) : "";
}

static const char *default_dir(struct arena *arena)
{
    const char *usual = xdg_path(arena, usual_places.cache, ".cache", "clcc");
    /* A service has no HOME. systemd lists the folders of its CacheDirectory here. */
    const char *service = settings_variable("CACHE_DIRECTORY");
    if (*usual || !service || service[0] != '/')
        return usual;
    return path_join(arena, arena_copy(arena, span_until(service, ':')), span_of("clcc"));
}

void settings_reset(struct settings *settings)
{
    *settings = (struct settings){0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const uint64_t number = setting_table[setting].fallback;
        settings->value[setting] = (struct setting_value){
            setting_table[setting].type == SETTING_CHOICE ? setting_table[setting].choices[number]
                                                          : "",
            number, "default"};
    }
}

void settings_load(struct settings *settings, struct arena *arena)
{
    settings->value[SETTING_DIR].text = default_dir(arena);

    const char *only = settings_variable("CLCC_CONFIG");
    if (only && strcmp(only, FILE_NULL) != 0) {
        read_file(settings, arena, arena_copy(arena, span_of(only)), true);
    } else if (!only) {
        const char *user = xdg_path(arena, usual_places.settings, ".config", "clcc/clcc.conf");
        if (usual_places.common_settings)
            read_file(settings, arena, usual_places.common_settings, false);
        if (*user)
            read_file(settings, arena, user, false);
    }

    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = settings_variable(setting_table[setting].variable);
        if (value)
            settings_set(settings, arena, setting, span_of(value), setting_table[setting].variable);
    }
}
