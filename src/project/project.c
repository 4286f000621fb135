#include "project/project.h"

#include <errno.h>
#include <stdlib.h>
#include <yaml.h>

#include "base/path.h"
#include "base/record.h"
#include "cli/output_files.h"
#include "cli/tool_cache.h"
#include "os/clock.h"
#include "os/encoding.h"
#include "project/patterns.h"

enum {
    MAX_FILE_SIZE = 4 << 20
};

struct reader {
    yaml_document_t document;
    const char *name; /* of the file, as the user knows it */
    struct project project;
};

/* ---- YAML ---- */

/* The messages that follow are about this line, which counts from 0. */
static void be_at(const struct reader *reader, size_t line)
{
    tool.place = tool_printf("%s:%zu", reader->name, line + 1);
}

/* LibYAML says what it has expected. This tells the usual causes from the line itself. */
static const char *hint_for(struct span text, size_t number)
{
    struct span line = span_of("");
    for (size_t i = 0; i <= number; i++)
        span_split(&text, '\n', &line);
    if (span_find(span_between(line.data, span_trim(line).data), "\t"))
        return "; indent with spaces, not with tabs";
    if (span_find(line, "\xC2\xA0"))
        return "; that line has a no-break space";
    if (span_starts(line, "```"))
        return "; take out the Markdown fence";
    return span_find(line, " *") || span_find(line, "[*")
               ? "; put a pattern that starts with * in quotes"
               : "";
}

static _Noreturn void die_of_syntax(const struct reader *reader, const yaml_parser_t *parser,
                                    struct span text)
{
    need_memory(parser->error != YAML_MEMORY_ERROR);
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 0;
        for (size_t i = 0; i < parser->problem_offset && i < text.size; i++)
            line += text.data[i] == '\n';
        be_at(reader, line);
        die_usage("%s; save the file as UTF-8", parser->problem);
    }
    const size_t start = parser->context ? parser->context_mark.line : parser->problem_mark.line;
    const char *hint = hint_for(text, parser->problem_mark.line);
    be_at(reader, parser->problem_mark.line);
    die_usage("this is not YAML: %s%s%s", parser->problem,
              parser->context ? tool_printf(" %s from line %zu", parser->context, start + 1) : "",
              *hint ? hint : hint_for(text, start));
}

static void load(struct reader *reader, const char *path)
{
    struct buf bytes = {0};
    struct error error;
    yaml_parser_t parser;
    yaml_document_t next;
    if (!file_read(path, MAX_FILE_SIZE, &bytes, &error) || !encoding_clean(&bytes, path, &error))
        die(EXIT_USAGE, "%s", error.text);
    input_note(path);
    const struct span text = tool_keep(&bytes);
    need_memory(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    if (!yaml_parser_load(&parser, &reader->document) || !yaml_parser_load(&parser, &next))
        die_of_syntax(reader, &parser, text);
    be_at(reader, next.start_mark.line);
    if (yaml_document_get_root_node(&next))
        die_usage("a second document starts here, and a project is one");
    yaml_document_delete(&next);
    yaml_parser_delete(&parser);
}

static const yaml_node_t *visit(struct reader *reader, int index)
{
    const yaml_node_t *node = yaml_document_get_node(&reader->document, index);
    be_at(reader, node->start_mark.line);
    return node;
}

/* A text may go on over several lines. */
static const char *read_text(struct reader *reader, int index, const char *key)
{
    const yaml_node_t *node = visit(reader, index);
    if (node->type != YAML_SCALAR_NODE)
        die_usage("'%s' needs a text here, not a %s", key,
                  node->type == YAML_SEQUENCE_NODE ? "list" : "mapping");
    const char *text = (const char *)node->data.scalar.value;
    if (strlen(text) != node->data.scalar.length)
        die_usage("'%s' has a NUL byte", key);
    return arena_copy(&tool.arena, span_trim(span_of(text)));
}

/* One text stands for a list of one. */
static placed_texts read_texts(struct reader *reader, int index, const char *key)
{
    const yaml_node_t *node = visit(reader, index);
    const bool is_list = node->type == YAML_SEQUENCE_NODE;
    const int *end = is_list ? node->data.sequence.items.top : &index + 1;
    placed_texts texts = {0};
    for (const int *each = is_list ? node->data.sequence.items.start : &index; each < end; each++) {
        const char *text = read_text(reader, *each, key);
        if (*text)
            TOOL_PUSH(&texts, (struct placed_text){text, tool.place});
        else if (is_list)
            die_usage("'%s' has an empty item", key);
    }
    return texts;
}

static placed_texts read_some_texts(struct reader *reader, int index, const char *key)
{
    const placed_texts texts = read_texts(reader, index, key);
    if (texts.count == 0)
        die_usage("'%s' is empty", key);
    return texts;
}

struct pair {
    struct placed_text key;
    int value;
};

typedef VEC(struct pair) pair_list;

/* `keys` lists those that it may have. With NULL, it may have any. */
static pair_list read_pairs(struct reader *reader, int index, const char *what,
                            const char *const *keys)
{
    const yaml_node_t *node = visit(reader, index);
    const char *choice = "";
    pair_list pairs = {0};
    for (const char *const *key = keys; key && *key; key++)
        choice = tool_printf("%s%s%s", choice, key == keys ? "" : key[1] ? ", " : " and ", *key);
    if (node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0)
        return pairs;
    if (node->type != YAML_MAPPING_NODE)
        die_usage("%s must be a mapping, as in '%s: ...'", what, keys ? *keys : "NAME");
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *key = read_text(reader, pair->key, "a key");
        if (keys && !span_matches(span_of(key), keys))
            die_usage("unknown key '%s' in %s, which takes %s", key, what, choice);
        VEC_EACH(earlier, &pairs)
            if (strcmp(earlier->key.text, key) == 0)
                die_usage("%s has the key '%s' twice", what, key);
        TOOL_PUSH(&pairs, (struct pair){{key, tool.place}, pair->value});
    }
    return pairs;
}

/* Gives 0 if the key is absent. Otherwise the messages that follow are about its line. */
static int value_of(const pair_list *pairs, const char *key)
{
    VEC_EACH(pair, pairs) {
        if (strcmp(pair->key.text, key) == 0) {
            tool.place = pair->key.place;
            return pair->value;
        }
    }
    return 0;
}

/* ---- Values ---- */

static const char *read_options(struct reader *reader, int index, const char *key)
{
    const placed_texts parts = read_texts(reader, index, key);
    struct buf text = {0};
    VEC_EACH(part, &parts)
        buf_printf(&text, "%s%s", text.size ? " " : "", part->text);
    buf_replace(&text, "\n", " ");
    return text.size ? tool_keep(&text).data : NULL;
}

/* Gives a vendor's word as it is, and a target by its architecture's name. */
static const char *read_whom(const struct reader *reader, struct placed_text name)
{
    possible_targets targets = {0};
    bool is_word = is_vendor_word(name.text);
    tool.place = name.place;
    for (const struct family *const *family = all_families; *family; family++)
        is_word |= span_is(span_until((*family)->architectures->name, ':'), name.text);
    VEC_EACH(target, &reader->project.targets)
        is_word |= !strchr(name.text, ':') && strcmp(target->text, name.text) == 0;
    if (is_word)
        return name.text;
    if (!strchr(name.text, ':') || strchr(name.text, ','))
        die_usage("'%s' is neither a vendor nor a target (see 'clcc targets')", name.text);
    targets_take(&targets, name.text);
    return targets.at->group ? arena_copy(&tool.arena, span_until(name.text, ':'))
                             : targets.at->member.architecture->name;
}

static void read_limits(struct reader *reader, int index, struct limits *limits)
{
    const pair_list pairs =
        read_pairs(reader, index, "'limits'", NAME_LIST("spills", "compile_seconds"));
    VEC_EACH(pair, &pairs) {
        const char *text = read_text(reader, pair->value, pair->key.text);
        char *end = NULL;
        if (strcmp(pair->key.text, "spills") == 0) {
            if (!parse_number(span_of(text), &limits->spills))
                die_usage("'spills' needs a number of bytes, not '%s'", text);
            continue;
        }
        const double seconds = strtod(text, &end);
        if (*end || !(seconds > 0 && seconds < 1e6))
            die_usage("'compile_seconds' needs a positive number, such as 60 or 0.5, not '%s'",
                      text);
        limits->compile_ns = (uint64_t)(seconds * (double)NS_PER_SECOND);
    }
}

static void read_required(struct reader *reader, int index, struct project_item *item)
{
    const placed_texts names = read_texts(reader, index, "requires");
    VEC_EACH(name, &names) {
        bool is_known = false;
        tool.place = name->place;
        for (const struct family *const *family = all_families; *family; family++)
            is_known |=
                is_profile(tool_printf("%s+%s", (*family)->architectures->name, name->text));
        if (!is_known)
            die_usage("'%s' is neither an extension, such as cl_khr_fp64, nor a feature of OpenCL "
                      "C, such as __opencl_c_images",
                      name->text);
        item->required = tool_printf("%s+%s", item->required, name->text);
    }
}

/* These keys hold for the whole project, or for one item. */
static void read_demands(struct reader *reader, const pair_list *pairs, struct project_item *item)
{
    if (value_of(pairs, "requires"))
        read_required(reader, value_of(pairs, "requires"), item);
    if (value_of(pairs, "limits"))
        read_limits(reader, value_of(pairs, "limits"), &item->limits);
}

static void read_matrix(struct reader *reader, int index, struct project_item *item)
{
    const pair_list pairs = read_pairs(reader, index, "'matrix'", NULL);
    VEC_EACH(pair, &pairs) {
        const placed_texts values = read_some_texts(reader, pair->value, pair->key.text);
        struct axis axis = {.name = pair->key.text};
        VEC_EACH(value, &values) {
            tool.place = value->place;
            if (texts_hold(&axis.values, value->text))
                die_usage("%s has the value '%s' twice", axis.name, value->text);
            TOOL_PUSH(&axis.values, value->text);
        }
        TOOL_PUSH(&item->axes, axis);
        /* Here, any mistake that it finds gets its line. */
        tool.place = pair->key.place;
        matrix_expand(&item->request, &item->axes);
    }
}

/* Adds the files that match to `files`, except for those in `seen`, which gets them all. */
static void read_patterns(struct reader *reader, const pair_list *pairs, const char *key,
                          struct map *seen, text_list *files)
{
    const placed_texts patterns = read_some_texts(reader, value_of(pairs, key), key);
    VEC_EACH(pattern, &patterns) {
        tool.place = pattern->place;
        const name_list found = pattern_files(pattern->text);
        if (found.count == 0)
            die_usage("the pattern '%s' matches no file%s", pattern->text,
                      file_kind(pattern->text) == FILE_FOLDER ? "; it is a folder, so add /*.cl"
                      : strchr(pattern->text, '\\')           ? "; write / between folders"
                                                              : "");
        VEC_EACH(path, &found) {
            if (!map_get(seen, span_of(*path)))
                TOOL_PUSH(files, *path);
            need_memory(map_put(seen, &tool.arena, span_of(*path), files));
        }
    }
}

static void read_link(struct reader *reader, const pair_list *pairs, struct request *request)
{
    const int link = value_of(pairs, "link");
    const struct span word = span_of(link ? read_text(reader, link, "link") : "false");
    request->link = span_is_any_case(word, "true") || span_is_any_case(word, "yes");
    if (!request->link && !span_is_any_case(word, "false") && !span_is_any_case(word, "no"))
        die_usage("'link' needs true or false, not '%s'", word.data);
    const int options = value_of(pairs, "link_options");
    if (options && !request->link)
        die_usage("'link_options' goes with 'link: true'");
    request->link_options = options ? read_options(reader, options, "link_options") : NULL;
}

static void read_files_item(struct reader *reader, const pair_list *pairs,
                            struct project_item *item)
{
    struct map seen = {0};
    if (value_of(pairs, "exclude"))
        read_patterns(reader, pairs, "exclude", &seen, &(text_list){0});
    read_patterns(reader, pairs, "files", &seen, &item->files);
    if (item->files.count == 0 && value_of(pairs, "exclude"))
        die_usage("'exclude' leaves no file");
    if (value_of(pairs, "options"))
        item->request.options = read_options(reader, value_of(pairs, "options"), "options");
    read_link(reader, pairs, &item->request);
    if (value_of(pairs, "matrix"))
        read_matrix(reader, value_of(pairs, "matrix"), item);
    if (!value_of(pairs, "options_for"))
        return;
    const pair_list each =
        read_pairs(reader, value_of(pairs, "options_for"), "'options_for'", NULL);
    VEC_EACH(pair, &each) {
        const char *whom = read_whom(reader, pair->key);
        const char *options = read_options(reader, pair->value, pair->key.text);
        if (options)
            TOOL_PUSH(&item->options_for, (struct target_options){whom, options});
    }
}

/* A list is the words of one command. */
static const char *read_command(struct reader *reader, int index)
{
    const placed_texts words = read_some_texts(reader, index, "run");
    struct buf command = {0};
    struct buf word = {0};
    if (visit(reader, index)->type == YAML_SCALAR_NODE)
        return words.at->text;
    VEC_EACH(each, &words) {
        const char *quote =
            span_has_any(span_of(each->text), " \t\n!\"#$&'()*;<>?[\\]`{|}~") ? "'" : "";
        buf_set(&word, span_of(each->text));
        buf_replace(&word, "'", "'\\''");
        buf_printf(&command, "%s%s%s%s", command.size ? " " : "", quote, tool_keep(&word).data,
                   quote);
    }
    return tool_keep(&command).data;
}

#define KEYS_OF_FILES "files", "exclude", "options", "options_for", "matrix", "link", "link_options"

/* `item` has what the whole project demands. */
static void read_item(struct reader *reader, int index, struct project_item item)
{
    const pair_list pairs =
        read_pairs(reader, index, "an item of 'programs'",
                   NAME_LIST(KEYS_OF_FILES, "run", "only", "requires", "limits"));
    item.line = visit(reader, index)->start_mark.line + 1;
    if (value_of(&pairs, "run")) {
        for (const char *const *key = NAME_LIST(KEYS_OF_FILES); *key; key++)
            if (value_of(&pairs, *key))
                die_usage("'%s' does not go with 'run', whose application builds its own programs",
                          *key);
        item.command = read_command(reader, value_of(&pairs, "run"));
    } else if (value_of(&pairs, "files")) {
        read_files_item(reader, &pairs, &item);
    } else {
        die_usage("an item of 'programs' needs 'files' or 'run'");
    }
    read_demands(reader, &pairs, &item);
    if (value_of(&pairs, "only")) {
        const placed_texts names = read_some_texts(reader, value_of(&pairs, "only"), "only");
        VEC_EACH(name, &names)
            TOOL_PUSH(&item.only, read_whom(reader, *name));
    }
    TOOL_PUSH(&reader->project.items, item);
}

static void read_targets(struct reader *reader, int index)
{
    const placed_texts texts = read_some_texts(reader, index, "targets");
    VEC_EACH(text, &texts)
        project_add_targets(&reader->project.targets, *text);
}

static void read_project(struct reader *reader, bool has_targets)
{
    /* The first node is the root. */
    const int root = yaml_document_get_root_node(&reader->document) ? 1 : 0;
    struct project_item demands = {.required = "", .limits = {UNLIMITED, UNLIMITED}};
    const pair_list pairs = root
                                ? read_pairs(reader, root, "the project",
                                             NAME_LIST("targets", "programs", "requires", "limits"))
                                : (pair_list){0};
    const int targets = value_of(&pairs, "targets");
    const int programs = value_of(&pairs, "programs");
    be_at(reader, 0);
    if (!programs || (!targets && !has_targets))
        die_usage("the key '%s' is missing", programs ? "targets" : "programs");
    if (targets)
        read_targets(reader, targets);
    read_demands(reader, &pairs, &demands);
    const yaml_node_t *list = visit(reader, programs);
    if (list->type != YAML_SEQUENCE_NODE ||
        list->data.sequence.items.start == list->data.sequence.items.top)
        die_usage("'programs' needs a list, whose items start with '- files:' or '- run:'");
    for (const int *each = list->data.sequence.items.start; each < list->data.sequence.items.top;
         each++)
        read_item(reader, *each, demands);
}

/* ---- The project ---- */

void project_add_targets(placed_texts *targets, struct placed_text names)
{
    struct span rest = span_of(names.text);
    tool.place = names.place;
    if (span_trim(rest).size == 0)
        die_usage("--target needs a name (see 'clcc targets')");
    for (struct span piece; span_split(&rest, ',', &piece);) {
        const char *name = arena_copy(&tool.arena, span_trim(piece));
        if (strchr(name, ':'))
            targets_take(&(possible_targets){0}, name);
        TOOL_PUSH(targets, (struct placed_text){name, names.place});
    }
}

const char *project_keep_path(const char *project_path, const char *path)
{
    return project_path && path ? path_absolute(&tool.arena, path) : path;
}

void project_check_path(const char *path)
{
    if (!path && !file_exists(PROJECT_FILE))
        die_usage("the file to %s is missing, and this folder has no " PROJECT_FILE "%s",
                  tool.command->name, file_exists("clcc.yml") ? "; rename clcc.yml to that" : "");
}

struct project project_open(const char *path, const placed_texts *chosen)
{
    if (!path || file_kind(path) == FILE_FOLDER)
        path = path_tidy(&tool.arena,
                         path_join(&tool.arena, path ? path : ".", span_of(PROJECT_FILE)));
    const char *folder = path_folder(&tool.arena, path);
    struct reader *reader = tool_alloc(sizeof *reader);
    *reader = (struct reader){.name = path, .project.file = path_leaf(path)};
    /* Its settings may have paths from here. */
    tool_cache();
    load(reader, path);
    if (!folder_enter(folder))
        die(EXIT_ENVIRONMENT, "cannot enter %s: %s", folder, strerror(errno));
    read_project(reader, chosen->count > 0);
    yaml_document_delete(&reader->document);
    tool.place = NULL;
    /* Editors know this line from make, and find the files of diagnostics by it. */
    if (strcmp(folder, ".") != 0)
        complain("Entering directory '%s'", path_current(&tool.arena));
    reader->project.targets = chosen->count ? *chosen : reader->project.targets;
    return reader->project;
}
