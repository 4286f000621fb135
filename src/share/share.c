#include "share/share.h"

#include "backend/registry.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "jobs/queue.h"
#include "key/lexer.h"
#include "key/liveness.h"
#include "key/scan_graph.h"
#include "os/search.h"
#include "store/kernels.h"
#include "vendor/registry.h"

/* ---- What a compiler can read ---- */

enum line_use {
    LINE_INCLUDES,
    LINE_EMBEDS,
    LINE_PROBES, /* it only asks whether the file is there */
    LINE_DEAD,
};

typedef VEC(struct span) include_list;

struct file {
    include_list includes; /* the records of its own directives, in their order */
    struct span text;
    bool is_reached;
};

struct walk {
    const struct program_text *program;
    struct current_folder_rules rules;
    bool keeps_all;   /* #include_next can get past a file that hides another */
    struct map files; /* node -> struct file */
    VEC(struct file *) reached;
    struct map read; /* the digests of the files that are read */
    struct buf includes;
    const char *doubt;
};

static struct file *file_of(struct walk *walk, struct span node)
{
    struct file *file = map_get(&walk->files, node);
    if (!file) {
        file = tool_alloc(sizeof *file);
        need_memory(map_put(&walk->files, &tool.arena, node, file));
    }
    return file;
}

static void reach(struct walk *walk, struct span node, struct span text)
{
    struct file *file = file_of(walk, node);
    if (!file->is_reached)
        TOOL_PUSH(&walk->reached, file);
    file->is_reached = true;
    file->text = text;
}

struct line_uses {
    enum line_use *at; /* by the line's number */
    size_t count;
};

static struct line_uses read_lines(struct span text, struct arena *arena)
{
    const struct span spliced = splice_lines(text, arena);
    if (splice_trigraphs(text, arena).data != text.data)
        return (struct line_uses){0};
    const struct live_text live =
        live_text_of(spliced, &(struct definers){&(struct macros){0}, .any = true}, arena);
    VEC(enum line_use) uses = {0};
    VEC_PUSH(arena, &uses, LINE_INCLUDES); /* line 0 stands for the options */
    struct span rest = spliced;
    for (struct span line; span_split(&rest, '\n', &line);) {
        const size_t offset = (size_t)(line.data - spliced.data);
        const bool is_understood = offset + line.size <= live.understood;
        const struct span code = span_trim((struct span){live.text.data + offset, line.size});
        const struct span name =
            span_starts(code, "#") ? span_trim(span_after(code, 1)) : span_of("");
        VEC_PUSH(arena, &uses,
                 is_understood && code.size == 0                                  ? LINE_DEAD
                 : span_find(line, "embed")                                       ? LINE_EMBEDS
                 : is_understood && span_matches(name, NAME_LIST("if*", "elif*")) ? LINE_PROBES
                                                                                  : LINE_INCLUDES);
    }
    need_memory(!arena->failed);
    return (struct line_uses){uses.at, uses.count};
}

static bool is_in(struct span include, enum place place)
{
    return span_is(record_get(include, "place"), place_name(place));
}

static bool have_same(struct span a, struct span b, const char *field)
{
    return span_equal(record_get(a, field), record_get(b, field));
}

static enum current_folder rule_for(const struct walk *walk, struct span include)
{
    if (span_is(record_get(include, "form"), "angled"))
        return walk->rules.angled;
    if (record_number(include, "line") == 0)
        return CURRENT_FOLDER_UNKNOWN;
    return record_number(include, "includer") ? walk->rules.in_header : walk->rules.in_source;
}

/* The candidates of one include come in the order of key/scan.c. This returns those that may be
 * picked, which is one at most where the driver's order is known. */
static include_list pick(const struct walk *walk, include_list all)
{
    const enum current_folder rule = rule_for(walk, all.at[0]);
    const struct span *current = NULL;
    const struct span *in_folder = NULL;
    include_list picked = {0};
    if (is_in(all.at[0], PLACE_INCLUDER))
        return (include_list){all.at, 1, 1};
    VEC_EACH(include, &all) {
        if (is_in(*include, PLACE_CURRENT))
            current = include;
        else if (is_in(*include, PLACE_FOLDER))
            in_folder = in_folder ? in_folder : include;
        else
            TOOL_PUSH(&picked, *include);
    }
    if (current && rule != CURRENT_FOLDER_NEVER && !(rule == CURRENT_FOLDER_LAST && in_folder))
        TOOL_PUSH(&picked, *current);
    if (in_folder && !(current && rule == CURRENT_FOLDER_FIRST))
        TOOL_PUSH(&picked, *in_folder);
    /* The system's folders come last. */
    while (picked.count > 1 && is_in(picked.at[0], PLACE_SYSTEM)) {
        picked.at++;
        picked.count--;
    }
    return picked;
}

static void follow_include(struct walk *walk, include_list all, enum line_use use)
{
    const include_list picked = walk->keeps_all ? all : pick(walk, all);
    VEC_EACH(include, &picked) {
        const struct span digest = record_get(*include, "digest");
        const struct span node = record_get(*include, "node");
        record_add(&walk->includes, "include", *include);
        if (use == LINE_PROBES)
            continue;
        need_memory(map_put(&walk->read, &tool.arena, digest, walk));
        reach(walk, node, record_get(walk->program->headers, digest.data));
        if (!have_same(*include, picked.at[0], "node") &&
            (!have_same(*include, picked.at[0], "digest") || file_of(walk, node)->includes.count))
            walk->doubt = record_text(*include, "name");
    }
    /* Another driver would take an outline for the data. */
    for (size_t i = 0; use == LINE_EMBEDS && i < all.count; i++)
        need_memory(map_put(&walk->read, &tool.arena, record_get(all.at[i], "digest"), walk));
}

static void follow_file(struct walk *walk, const struct file *file)
{
    struct arena arena = {0};
    const struct line_uses uses =
        file->includes.count ? read_lines(file->text, &arena) : (struct line_uses){0};
    for (size_t first = 0, end = 0; first < file->includes.count; first = end) {
        struct span *includes = file->includes.at;
        while (end < file->includes.count && have_same(includes[end], includes[first], "line") &&
               have_same(includes[end], includes[first], "name") &&
               have_same(includes[end], includes[first], "form"))
            end++;
        const uint64_t line = record_number(includes[first], "line");
        const enum line_use use = line < uses.count ? uses.at[line] : LINE_INCLUDES;
        if (use != LINE_DEAD)
            follow_include(walk, (include_list){includes + first, end - first, end - first}, use);
    }
    arena_free(&arena);
}

/* It has all that a scan takes from the header, except its macros. */
static void write_outline(struct buf *out, struct span digest, struct span text)
{
    struct arena arena = {0};
    struct lexed lexed = {0};
    lex(text, &arena, &lexed);
    buf_printf(out, OUTLINE_MARK "%.*s\n%s%s", SPAN_ARG(digest), lexed.once ? "#pragma once\n" : "",
               lexed.uses_path ? "__FILE__\n" : "");
    VEC_EACH(directive, &lexed.directives) {
        const bool is_angled = directive->form == FORM_ANGLED;
        const struct span name =
            directive->form == FORM_COMPUTED ? span_of(".") : directive->operand;
        buf_printf(out, "#%s %c%.*s%c\n",
                   directive->use == USE_DATA ? "embed"
                   : lexed.imports            ? "import"
                                              : "include",
                   is_angled ? '<' : '"', SPAN_ARG(name), is_angled ? '>' : '"');
    }
    need_memory(!arena.failed);
    arena_free(&arena);
}

static struct span readable_headers(const struct walk *walk)
{
    struct buf headers = {0};
    struct buf text = {0};
    struct cursor cursor = {.rest = walk->program->headers};
    bool is_whole = true;
    for (struct field header; record_next(&cursor, &header);)
        is_whole &= map_get(&walk->read, header.name) != NULL;
    if (is_whole)
        return walk->program->headers;
    cursor = (struct cursor){.rest = walk->program->headers};
    for (struct field header; record_next(&cursor, &header);) {
        if (map_get(&walk->read, header.name) || header_is_outline(header.value))
            buf_add(&text, header.value);
        else
            write_outline(&text, header.name, header.value);
        record_add_buf(&headers, arena_copy(&tool.arena, header.name), &text);
    }
    buf_free(&text);
    return tool_keep(&headers);
}

struct program_text readable_text(const struct program_text *program, const struct vendor *vendor)
{
    static const struct current_folder_rules last = {CURRENT_FOLDER_LAST, CURRENT_FOLDER_LAST,
                                                     CURRENT_FOLDER_LAST};
    struct walk walk = {program, vendor ? vendor->dialect.current_folder : last,
                        .keeps_all = search_bytes(program->source, span_of("include_next")) ||
                                     search_bytes(program->headers, span_of("include_next"))};
    struct cursor cursor = {.rest = program->includes};
    for (struct span include; record_next_named(&cursor, "include", &include);) {
        struct file *includer = file_of(&walk, record_get(include, "includer"));
        TOOL_PUSH(&includer->includes, include);
    }
    reach(&walk, span_of("0"), program->source);
    for (size_t i = 0; i < walk.reached.count; i++)
        follow_file(&walk, walk.reached.at[i]);

    struct program_text readable = *program;
    readable.includes = tool_keep(&walk.includes);
    readable.headers = readable_headers(&walk);
    readable.doubt = walk.keeps_all ? NULL : walk.doubt;
    return readable;
}

struct program_text program_text_of(const struct entry_content *entry, const char *name)
{
    const struct span *section = entry->section;
    return (struct program_text){name, section[SECTION_SOURCE], section[SECTION_INCLUDES],
                                 section[SECTION_HEADERS],
                                 .constants = record_get(section[SECTION_RECIPE], "constants")};
}

/* ---- Entries ---- */

enum {
    /* A shorter text may turn up in a binary by chance, or as a name. */
    TELLING_SIZE = 24
};

static uint64_t revision_of(const struct entry_content *entry)
{
    return record_number(entry->section[SECTION_META], "revision");
}

uint64_t entry_finish(const struct entry_content *entry)
{
    uint64_t finish = entry->section[SECTION_MACHINE_CODE].size > 0;
    finish += !kernels_are_undescribed(entry->section[SECTION_KERNELS]);
    struct cursor cursor = {.rest = entry->section[SECTION_KERNELS]};
    for (struct span kernel; record_next_named(&cursor, "kernel", &kernel);) {
        const size_t variants = words_count(record_get(kernel, "variants"));
        finish += variants ? variants : 2 * words_count(record_get(kernel, "local-sizes"));
    }
    return revision_of(entry) << 32 | finish;
}

uint64_t entry_worth(const struct entry_content *entry)
{
    return 2 * entry_finish(entry) + (entry->section[SECTION_SOURCE].size > 0);
}

void entry_take_out_private(struct entry_content *entry)
{
    const struct vendor *vendor = vendor_named(record_text(entry->section[SECTION_META], "vendor"));
    const struct program_text text = program_text_of(entry, "");
    struct buf record = {0};
    target_record_to_store(&record, entry->section[SECTION_TARGET], vendor);
    entry->section[SECTION_TARGET] = tool_keep(&record);
    entry->section[SECTION_HEADERS] = readable_text(&text, vendor).headers;
}

static bool holds_text(const struct entry_content *entry, struct span text)
{
    const struct span binary = entry->section[SECTION_BINARY];
    text = span_trim(text);
    return text.size >= TELLING_SIZE && search_bytes(binary, text);
}

static void drop_source(struct entry_content *entry)
{
    entry->section[SECTION_SOURCE] = entry->section[SECTION_HEADERS] =
        entry->section[SECTION_RECIPE] = span_of("");
}

bool entry_strip(struct entry_content *entry, struct error *error)
{
    bool found = holds_text(entry, entry->section[SECTION_SOURCE]);
    struct cursor cursor = {.rest = entry->section[SECTION_HEADERS]};
    for (struct field header; !found && record_next(&cursor, &header);)
        found = holds_text(entry, header.value);
    const struct span meta = entry->section[SECTION_META];
    if (found)
        return fail(
            error, FAULT_INVALID,
            "the source of %s cannot be stripped: the driver of %s has put it into the binary",
            *record_text(meta, "name") ? record_text(meta, "name") : digest_hex(entry->key).text,
            record_text(meta, "device"));
    drop_source(entry);
    entry->section[SECTION_LOG] = span_of("");
    return true;
}

/* The better of the two is kept, with the variants of both. */
bool entry_adopt(const struct entry_content *entry, bool *was_present, struct error *error)
{
    struct entry_content kept = *entry;
    if (!settings_on(&tool_cache()->settings, SETTING_KEEP_SOURCE))
        drop_source(&kept);
    struct sections sections = {0};
    const int lock = jobs_lock_entry(tool_cache_dir(), kept.key);
    const bool found =
        location_read_entry(&(struct location){.path = tool_cache_dir()}, kept.key, &sections);
    struct entry_content local = sections_content(&sections, kept.key);
    const bool local_wins = found && entry_worth(&local) >= entry_worth(&kept);
    struct entry_content *better = local_wins ? &local : &kept;
    /* Code from an entry that may be distrusted must not get into one that is not. */
    const bool are_peers = found && revision_of(&local) == revision_of(&kept);
    const struct backend *backend = backend_for(record_text(kept.section[SECTION_META], "vendor"));
    const bool has_grown =
        are_peers && backend->merge && backend->merge(better, local_wins ? &kept : &local);
    *was_present = local_wins && !has_grown;
    const bool done =
        *was_present || cache_put(tool_cache(), better, ITEM_ENTRY, PUBLISH_REPLACE, error);
    file_close(lock);
    sections_free(&sections);
    return done;
}
