#include "pack/from_build.h"

#include "base/path.h"
#include "build/describe.h"
#include "build/driver_options.h"
#include "build/source.h"
#include "catalog.h"
#include "key/key.h"

void build_output_take_depfile(struct build_output *output, int argc, char **argv)
{
    output->wants_depfile = true;
    if (strcmp(optarg, "F") == 0 && optind >= argc)
        die_usage("-MF needs a value");
    if (optarg[0] == 'F')
        output->depfile_path = optarg[1] ? optarg + 1 : argv[optind++];
    else if (strcmp(optarg, "D") != 0)
        die_usage("unknown option '-M%s'", optarg);
}

void build_output_check(struct build_output *output)
{
    const char *path = output->output.path;
    output_check(&output->output);
    if (!path && (output->source_only || output->wants_depfile))
        die_usage("%s needs -o PACK", output->source_only ? "--source-only" : "a dependency file");
    if (output->source_only && output->output.packer.strip_source)
        die_usage("--source-only and --strip-source would leave nothing");
    if (!output->wants_depfile)
        return;
    if (!depfile_can_name(path))
        die_usage("a dependency file cannot name %s: choose another -o", path);
    const char *dot = strrchr(path_leaf(path), '.');
    if (!output->depfile_path)
        output->depfile_path =
            tool_printf("%.*s.d", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
    if (strcmp(output->depfile_path, path) == 0 || span_ends(span_of(output->depfile_path), ".cl"))
        die_usage("a dependency file would ruin %s: choose another with -MF", output->depfile_path);
}

/* `entry` may be NULL. */
static bool add_scanned(struct build_output *output, const char *path, const struct scan *scan,
                        struct span key_fields, const struct entry_content *entry)
{
    struct buf includes = {0};
    struct buf headers = {0};
    struct error error;
    depfile_add(&output->depfile, path);
    for (size_t i = 1; i < scan->nodes.count; i++)
        depfile_add(&output->depfile, scan->nodes.at[i]->path);
    describe_includes(&includes, scan);
    describe_headers(&headers, scan);
    need_memory(!includes.failed && !headers.failed);

    const struct named_program program = {
        {path_leaf(path), scan->source.text, buf_span(&includes), buf_span(&headers)},
        path,
        tool_printf("%s", digest_hex(scan->source.digest).text),
        key_fields};
    bool done = packer_add_name(&output->output.packer, &program, entry, &error);
    if (done && !entry &&
        !*programs_find_form(&output->output.packer.programs, path_leaf(path),
                             key_options_text(&tool.arena, key_fields, "option"))
              ->bundle)
        done = fail(&error, FAULT_INVALID,
                    "%s cannot be packed: it has neither a binary nor its source", path);
    if (done && entry) {
        /* Today's texts, so that the check for stripping has them even if the entry has not. */
        struct entry_content with_text = *entry;
        if (output->output.packer.strip_source) {
            with_text.section[SECTION_SOURCE] = scan->source.text;
            with_text.section[SECTION_HEADERS] = buf_span(&headers);
        }
        packer_add_entry(&output->output.packer, &with_text);
    }
    if (!done)
        complain("%s", error.text);
    buf_free(&includes);
    buf_free(&headers);
    return done;
}

/* A scan that stops for this reason has still found every header. */
static bool has_all_headers(const struct cause *cause)
{
    return cause->reason == REASON_NONE || cause->reason == REASON_TIME_MACRO;
}

static bool add_result(struct build_output *output, const char *path, const struct build *build,
                       const struct result *result)
{
    const struct span key_fields = buf_span(&result->key_fields);
    if (result->outcome == OUTCOME_FAILED)
        return false;
    if (result->outcome == OUTCOME_UNCACHED && result->cause.reason == REASON_TIME_MACRO)
        return add_scanned(output, path, &build->scan, key_fields, NULL);

    struct sections sections = {0};
    const bool found =
        result->outcome != OUTCOME_UNCACHED && catalog_read_entry(result->key, &sections);
    const struct entry_content entry = sections_content(&sections, result->key);
    if (!found)
        complain("%s cannot be packed: %s", path,
                 result->outcome == OUTCOME_UNCACHED
                     ? result->cause.text
                     : "its entry has left the cache; raise max_size");
    const bool done = found && add_scanned(output, path, &build->scan, key_fields, &entry);
    sections_free(&sections);
    return done;
}

bool build_output_add(struct build_output *output, const struct planned_file *file)
{
    VEC_EACH(build, &file->builds)
        VEC_EACH(result, &(*build)->results)
            if (!add_result(output, file->path, *build, *result))
                return false;
    return true;
}

bool build_output_add_source(struct build_output *output, const char *path,
                             const struct request *request)
{
    struct buf source = {0};
    struct buf text = {0};
    struct buf fields = {0};
    struct options options = {0};
    struct scan scan = {0};
    struct cause cause = {0};
    struct error error;
    options_write_folder(&text, path_folder(&tool.arena, path));
    buf_printf(&text, " %s", request->options ? request->options : "");
    options_parse(&options, &tool.arena, tool_keep(&text).data, false);
    driver_options_claim_folders(&options);

    bool done = source_read(path, false, &source, &error);
    if (done) {
        scan_run(&scan, &(struct scan_input){.source = buf_span(&source), .options = &options},
                 &cause);
        if (options.unknown)
            because(&cause, REASON_UNKNOWN_OPTION,
                    "the option %s might read a file that clcc cannot follow", options.unknown);
        done = has_all_headers(&cause) ||
               fail(&error, FAULT_INVALID, "%s cannot be packed: %.800s", path, cause.text);
    }
    if (!done)
        complain("%s", error.text);
    if (done) {
        key_write_recipe(&fields, &scan, "");
        done = add_scanned(output, path, &scan, tool_keep(&fields), NULL);
    }
    scan_free(&scan);
    buf_free(&source);
    return done;
}

void build_output_write(struct build_output *output, json_t *document, bool quiet)
{
    /* First, so that a new pack never stands beside an old list. */
    if (output->wants_depfile)
        write_whole_file(output->depfile_path, depfile_text(&output->depfile, output->output.path));
    output_write(&output->output, document, quiet);
}
