#include "stand_in/tally.h"

#include "base/record.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "diagnostics/parse.h"
#include "flow/describe.h"
#include "pack/offers.h"
#include "recording/placement.h"
#include "store/kernels.h"

/* ---- Taking note ---- */

/* A program from memory has no name but those of its kernels. */
static const char *name_by_kernels(struct span kernels, enum stage stage)
{
    const uint64_t count = kernels_summarize(kernels, NULL);
    const char *first = record_text(record_get(kernels, "kernel"), "name");
    if (count == 0)
        return stage == STAGE_COMPILE ? "an object" : stage == STAGE_LINK ? "a link" : "a program";
    return count == 1
               ? tool_printf("%s", first)
               : tool_printf("%s and %s", first, plural(count - 1, "more kernel", "more kernels"));
}

static const char *first_error(struct span log, const char *otherwise)
{
    diagnostic_list all = {0};
    diagnostics_parse(log, &all);
    VEC_EACH(each, &all)
        if (each->severity == SEVERITY_ERROR)
            return tool_printf("%.*s", SPAN_ARG(span_first(each->message, 200)));
    return tool_printf("%s", otherwise);
}

static bool names_absolute_path(struct span option)
{
    return span_starts(option, "-D") &&
           (span_find(option, "=/") || span_find(option, "\"/") || span_find(option, "'/"));
}

static const char *find_tie(const struct tally *tally, const struct build *build)
{
    const struct result *result = build->results.at[0];
    struct cursor cursor = {.rest = result->key_fields};
    for (struct span option; record_next_named(&cursor, "option", &option);)
        if (names_absolute_path(option))
            return tool_printf(
                "it will hit only where %s is the same, which holds an absolute path", option.data);
    struct buf includes = {0};
    describe_includes(&includes, &build->plan->scan);
    const char *tie = placement_tie(result->key_fields, buf_span(&includes));
    buf_free(&includes);
    if (tie)
        return tool_printf("it will hit only where its files have the same paths, since %s", tie);
    struct error why;
    return offer_macros_agree(buf_text(&result->product.assumes), NULL, tally->described, &why)
               ? NULL
               : tool_printf("it will miss on the described card, since its entry %s", why.text);
}

static const char *why_left_out(const struct tally *tally, const struct build *build)
{
    const struct result *result = build->results.at[0];
    if (result->outcome == OUTCOME_UNCACHED)
        return tool_printf("%s", result->cause.text);
    if (tally->no_compiler)
        return settings_on(&build->cache->settings, SETTING_KEEP_SOURCE)
                   ? NULL
                   : "it can only be recorded, and keep_source is off";
    return build->plan->recipe.stage == STAGE_LINK && !build->plan->is_executable
               ? "a library has no portable entry, so its objects will be compiled again"
               : NULL;
}

bool tally_build(struct tally *tally, const struct build *build)
{
    const struct result *result = build->results.at[0];
    const struct product *product = &result->product;
    const enum stage stage = build->plan->recipe.stage;
    const bool has_failed = result->outcome == OUTCOME_FAILED;
    tally->has_given_up = has_failed;
    if (map_get(&tally->by_key, digest_span(&result->entry_key)))
        return false;
    struct tallied *program = tool_alloc(sizeof *program);
    *program = (struct tallied){
        result->entry_key, stage, name_by_kernels(buf_span(&product->kernels), stage),
        .compile_ns =
            result->outcome == OUTCOME_HIT || tally->no_compiler ? 0 : product->compile_ns};
    if (has_failed)
        program->failure = first_error(buf_span(&product->log), result->cause.text);
    else
        program->left_out = why_left_out(tally, build);
    program->has_entry = !has_failed && !program->left_out;
    program->tie = program->has_entry ? find_tie(tally, build) : NULL;
    need_memory(map_put(&tally->by_key, &tool.arena, digest_span(&program->key), program));
    TOOL_PUSH(&tally->programs, program);
    return true;
}

void tally_verdict(struct tally *tally, struct span news)
{
    struct digest key = {0};
    digest_parse(record_get(news, "key"), &key);
    struct tallied *program = map_get(&tally->by_key, digest_span(&key));
    if (!program)
        return;
    tally->has_given_up = record_number(news, "error") != 0;
    program->name = name_by_kernels(record_get(news, "kernels"), program->stage);
    if (tally->has_given_up)
        program->failure = first_error(record_get(news, "log"), "the build failed");
}

void tally_trouble(struct tally *tally, struct span news)
{
    const struct span log = record_get(news, "log");
    const char *text = tool_printf(
        "%s%s%s", record_text(news, "text"), log.size ? ": " : "",
        log.size ? first_error(log, tool_printf("%.*s", SPAN_ARG(span_until(log.data, '\n'))))
                 : "");
    tally->lacks_features |= log.size > 0;
    if (texts_hold(&tally->troubles, text))
        return;
    complain("%s: %s", description_label(tally->description), text);
    TOOL_PUSH(&tally->troubles, text);
}

/* ---- The pack ---- */

size_t tally_pack(struct tally *tally, struct packer *packer)
{
    size_t count = 0;
    VEC_EACH(each, &tally->programs) {
        struct tallied *program = *each;
        struct sections sections = {0};
        if (program->has_entry && !catalog_read_entry(program->key, &sections)) {
            program->left_out = "its entry has left the cache; raise max_size";
            program->has_entry = false;
        }
        if (program->has_entry) {
            /* The entry may have been made for a file, or for another card. */
            struct entry_content entry = sections_content(&sections, program->key);
            struct buf meta = {0};
            buf_set(&meta, entry.section[SECTION_META]);
            record_set(&meta, "stand-in", span_of(description_label(tally->description)));
            entry.section[SECTION_META] = tool_keep(&meta);
            packer_add_entry(packer, &entry);
            count++;
        }
        sections_free(&sections);
    }
    return count;
}

/* ---- The report ---- */

#define CONSEQUENCE ", so it may not have built all that it needs"

enum column {
    COLUMN_BUILT,
    COLUMN_RECORDED,
    COLUMN_FAILED,
    COLUMN_NOT_PACKED,
    COLUMN_COUNT
};

static const char *const column_words[] = {"built", "recorded", "failed", "not packed"};
static const char *const json_words[] = {"built", "recorded", "failed", "not_packed"};

static enum column column_of(const struct tally *tally, const struct tallied *program)
{
    if (program->failure || program->left_out)
        return program->failure ? COLUMN_FAILED : COLUMN_NOT_PACKED;
    return tally->no_compiler ? COLUMN_RECORDED : COLUMN_BUILT;
}

static const char *reason_of(const struct tallied *program)
{
    if (program->failure)
        return program->has_entry ? tool_printf("%s (recorded all the same)", program->failure)
                                  : program->failure;
    return program->left_out ? program->left_out : "";
}

int tally_status(const struct tally *tally)
{
    if (tally->end.signal || tally->end.status)
        return tally->end.signal ? 128 + tally->end.signal : tally->end.status;
    return tally->has_given_up ? EXIT_FAILED : EXIT_DONE;
}

/* Many programs may have one tie. */
static void warn_of_ties(const struct tally *tally, const char *label)
{
    struct map told = {0};
    VEC_EACH(program, &tally->programs) {
        const char *tie = (*program)->tie;
        uint64_t count = 0;
        if (!tie || map_get(&told, span_of(tie)))
            continue;
        need_memory(map_put(&told, &tool.arena, span_of(tie), *program));
        VEC_EACH(other, &tally->programs)
            count += (*other)->tie && strcmp((*other)->tie, tie) == 0;
        complain("warning: %s: %s%s may not travel: %s", label, format_key((*program)->key),
                 count > 1 ? tool_printf(", like %s,", plural(count - 1, "other", "others")) : "",
                 tie);
    }
}

const char *tally_cut_short(const struct tally *tally)
{
    if (tally->end.signal)
        return tool_printf("the application was killed (%s)" CONSEQUENCE,
                           signal_description(tally->end.signal));
    if (tally->end.status)
        return tool_printf("the application exited with status %d" CONSEQUENCE, tally->end.status);
    if (tally->has_given_up)
        return "the application used the device no further after a build failed" CONSEQUENCE;
    if (tally->troubles.count)
        return "some of the application's calls have failed" CONSEQUENCE;
    return tally->programs.count
               ? NULL
               : "the application built no program; it may need a flag to use OpenCL";
}

void tally_print(const struct tally *tally, const char *place)
{
    const char *label = description_label(tally->description);
    const char *card = tally->description->card;
    uint64_t counts[COLUMN_COUNT] = {0};
    VEC_EACH(program, &tally->programs)
        counts[column_of(tally, *program)]++;
    fprintf(stderr, "%s%s: %s\n", escaped(label),
            label == card ? "" : tool_printf(", %s", escaped(card)),
            tally->programs.count ? format_counts(counts, column_words, COLUMN_COUNT)
                                  : "no programs");
    VEC_EACH(each, &tally->programs) {
        const struct tallied *program = *each;
        const char *reason = reason_of(program);
        fprintf(stderr, "  %-10s  %s  %8s  %s%s%s\n", column_words[column_of(tally, program)],
                format_key(program->key),
                program->compile_ns ? format_duration(program->compile_ns) : "",
                escaped(program->name), *reason ? ": " : "", escaped(reason));
    }
    VEC_EACH(trouble, &tally->troubles)
        fprintf(stderr, "  %-10s  %s\n", "not run", escaped(*trouble));
    warn_of_ties(tally, label);
    if (tally_cut_short(tally))
        complain("%s%s: %s", tally_status(tally) ? "" : "warning: ", label, tally_cut_short(tally));
    if (tally->lacks_features)
        complain("note: another CPU device may build what this one cannot; choose it with -d");
    if (tally->no_compiler && tally->programs.count)
        complain("%s: nothing was compiled for it, and the verdicts are the CPU device's; %s",
                 label,
                 place ? tool_printf("run 'clcc build --from %s' where there is a compiler", place)
                       : "the cache cannot be written, so give -o to keep the recording");
}

json_t *tally_json(const struct tally *tally)
{
    json_t *object = json_object();
    uint64_t counts[COLUMN_COUNT] = {0};
    put_text(object, "target", description_label(tally->description));
    put_text(object, "card", tally->description->card);
    put_text(object, "obstacle", tally->no_compiler ? tally->no_compiler : "");
    put_number(object, "status", (uint64_t)tally_status(tally));
    json_t *programs = put_array(object, "programs");
    VEC_EACH(each, &tally->programs) {
        const struct tallied *program = *each;
        json_t *row = append_object(programs);
        counts[column_of(tally, program)]++;
        put_text(row, "key", digest_hex(program->key).text);
        put_text(row, "name", program->name);
        put_text(row, "step", stage_name(program->stage));
        put_text(row, "outcome", json_words[column_of(tally, program)]);
        put_text(row, "detail", reason_of(program));
        put_text(row, "warning", program->tie ? program->tie : "");
        put_seconds(row, "seconds", program->compile_ns);
    }
    json_t *troubles = put_array(object, "not_run");
    VEC_EACH(trouble, &tally->troubles)
        append(troubles, json_span(span_of(*trouble)));
    json_t *totals = put_object(object, "totals");
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        put_number(totals, json_words[column], counts[column]);
    return object;
}
