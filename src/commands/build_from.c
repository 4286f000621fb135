#include "commands/build_from.h"

#include <stdlib.h>

#include "backend/registry.h"
#include "cli/output_files.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"
#include "os/clock.h"
#include "pack/contents.h"
#include "recording/replay.h"
#include "remote/push_queue.h"

/* What became of a program on a target: an outcome of the journal, or this. */
enum {
    SKIPPED = OUTCOME_COUNT,
    VERDICT_COUNT
};

static const char *const words[VERDICT_COUNT] = {"cached", "compiled", "uncached", "failed",
                                                 "skipped"};

struct session {
    const struct from_options *options;
    const device_choice *devices;
    uint64_t counts[VERDICT_COUNT];
    enum exit_status status;
    json_t *results;
    json_t *diagnostics;
    VEC(const struct replay *) to_pack;
};

void build_from_check(const char *place)
{
    struct error error;
    struct file_status status;
    struct pack pack = {0};
    if (!file_status(place, &status)) {
        fail_errno(&error, "read", place);
        die(EXIT_FAILED, "%s", error.text);
    }
    if (status.kind == FILE_FOLDER && !file_exists(tool_printf("%s/" STORE_FOLDER, place)))
        die(EXIT_FAILED, "%s is not a cache folder: it holds no " STORE_FOLDER, place);
    if (status.kind != FILE_FOLDER && !is_pack_operand(place))
        die(EXIT_FAILED, "%s is neither a pack nor a cache folder", place);
    if (status.kind != FILE_FOLDER && !(pack_open(&pack, place, (struct span){NULL, 0}, &error) &&
                                        pack_check_rows(&pack, &error)))
        die(EXIT_FAILED, "%s", error.text);
    pack_close(&pack);
    input_note(place);
}

static recording read_recordings(const struct from_options *options)
{
    stored_list all = {0};
    stored_list *chosen = tool_alloc(sizeof *chosen);
    VEC_EACH(place, &options->places)
        if (catalog_read(*place, "", &all))
            complain("warning: damaged entries of %s are left out (see 'clcc verify')", *place);
    VEC_EACH(stored, &all)
        if (stored_is_wanted(stored, &(text_list){0}, options->application))
            TOOL_PUSH(chosen, *stored);
    const recording programs = recording_read(chosen, &all, HEADERS_RECORDED);
    if (programs.count == 0)
        die(EXIT_FAILED, "%s holds no entry%s, so there is nothing to compile",
            options->places.count == 1 ? options->places.at[0] : "the recording",
            options->application ? " of that application" : "");
    return programs;
}

static unsigned verdict_of(const struct replay *replay)
{
    if (replay->outcome == REPLAY_SKIPPED)
        return SKIPPED;
    if (replay->outcome == REPLAY_FAILED)
        return replay->pipeline.entry.outcome == OUTCOME_UNCACHED ? OUTCOME_UNCACHED
                                                                  : OUTCOME_FAILED;
    return replay->outcome == REPLAY_CACHED ? OUTCOME_HIT : OUTCOME_MISS;
}

static const char *verdict_name(unsigned verdict)
{
    return verdict == SKIPPED ? words[SKIPPED] : outcome_name((enum outcome)verdict);
}

/* The warnings of a program that compiles are not its user's concern, unless asked for. */
static void show_log(struct session *session, const struct replay *replay)
{
    const struct entry_state *entry = &replay->pipeline.entry;
    struct collection collection = {0};
    struct stored stored;
    if ((entry->outcome != OUTCOME_FAILED && !session->options->verbose) ||
        !catalog_get(entry->key, kind_for_outcome(entry->outcome, ""), &stored))
        return;
    collect_stored(&collection, &stored, NULL);
    render_diagnostics(stderr, &collection, session->options->verbose);
    if (tool.json)
        export_json(session->diagnostics, &collection);
}

static void add_json(struct session *session, const struct replay *replay, const char *labels)
{
    const struct meta *meta = &replay->program->stored->meta;
    const struct entry_state *entry = &replay->pipeline.entry;
    const struct cause *accident = &replay->pipeline.accident;
    json_t *object = append_object(session->results);
    put_text(object, "file", *meta->inputs ? meta->inputs : meta->name);
    put_text(object, "application", meta->application);
    put_text(object, "step", stage_name(stage_named(meta->step)));
    put_text(object, "outcome", verdict_name(verdict_of(replay)));
    put_text(object, "reason",
             reason_name(accident->reason != REASON_NONE ? accident->reason : entry->cause.reason));
    put_text(object, "detail", *replay->detail ? replay->detail : entry->cause.text);
    put_text(object, "key", digest_hex(entry->key).text);
    put_text(object, "device", replay->device->name);
    put(object, "device_ids", json_list(labels, ','));
    put_seconds(object, "compile_seconds", entry->product.compile_ns);
    put(object, "local_sizes", json_list(buf_text(&entry->product.local_sizes), ' '));
    put(object, "log", json_span(buf_span(&entry->product.log)));
}

static void report(const struct replay *replay, void *data)
{
    struct session *session = data;
    const unsigned verdict = verdict_of(replay);
    const char *name = stored_name(replay->program->stored);
    const char *labels = target_labels(session->devices, device_target(replay->device));
    session->counts[verdict]++;
    if (verdict != SKIPPED)
        show_log(session, replay);
    if (*replay->detail)
        complain("%s (recorded as %s) on %s: %s: %s", name,
                 format_key(replay->program->stored->key), replay->device->name, words[verdict],
                 replay->detail);
    else
        TOOL_PUSH(&session->to_pack, replay);
    if (verdict == OUTCOME_FAILED)
        session->status = EXIT_FAILED;
    if (tool.json)
        add_json(session, replay, labels);
    else if (!session->options->quiet)
        printf("%-8s  %s  %-*s  %8s  %s\n", words[verdict], format_key(replay->pipeline.entry.key),
               label_width(session->devices), labels,
               verdict == OUTCOME_HIT || verdict == SKIPPED
                   ? ""
                   : format_duration(replay->pipeline.elapsed_ns),
               escaped(name));
}

static bool repeats_a_target(const device_choice *devices, size_t index)
{
    const struct digest target = device_target(devices->at[index])->digest;
    for (size_t i = 0; i < index; i++)
        if (digest_equal(device_target(devices->at[i])->digest, target))
            return true;
    return false;
}

static void add_replays(replay_list *replays, const recording *programs,
                        const struct batch_options *batch, const struct device *device)
{
    VEC_EACH(program, programs) {
        struct replay *replay = tool_alloc(sizeof *replay);
        *replay = (struct replay){
            *program, HEADERS_RECORDED, .device = device, .cause = "'clcc build --from'",
            .pipeline = {.backend = backend_for(device_target(device)->vendor->name),
                         .request = {.device = device->label,
                                     .local_sizes = batch->local_sizes,
                                     .required_sizes = true,
                                     .recompiles = batch->force},
                         .environment = device_environment(device)}};
        TOOL_PUSH(replays, replay);
    }
}

static int latest_use_first(const void *a, const void *b)
{
    const uint64_t first = (*(const struct replay *const *)a)->program->stored->used_ns;
    const uint64_t second = (*(const struct replay *const *)b)->program->stored->used_ns;
    return (first < second) - (first > second);
}

/* Of several files with one name, the one that was used last gets it. The rest go by their keys. */
static void fill_pack(struct session *session, struct packer *packer)
{
    qsort(session->to_pack.at, session->to_pack.count, sizeof(struct replay *), latest_use_first);
    VEC_EACH(replay, &session->to_pack) {
        const struct stored *recorded = (*replay)->program->stored;
        const struct digest key = (*replay)->pipeline.entry.key;
        struct sections sections = {0};
        if (!catalog_read_entry(key, &sections))
            die(EXIT_FAILED, "%s cannot be packed: its entry has left the cache; raise max_size",
                stored_name(recorded));
        const struct entry_content entry = sections_content(&sections, key);
        packer_add_file(packer, &entry, stored_file(recorded), &(struct error){0});
        sections_free(&sections);
    }
}

static void report_totals(struct session *session, json_t *document, uint64_t elapsed_ns)
{
    if (document) {
        put(document, "results", session->results);
        put(document, "diagnostics", session->diagnostics);
        json_t *totals = put_object(document, "totals");
        for (unsigned verdict = 0; verdict < VERDICT_COUNT; verdict++)
            put_number(totals, verdict_name(verdict), session->counts[verdict]);
        put_seconds(document, "seconds", elapsed_ns);
        print_json(document);
    } else if (!session->options->quiet) {
        printf("%s in %s\n", format_counts(session->counts, words, VERDICT_COUNT),
               format_duration(elapsed_ns));
    }
}

enum exit_status build_from(const struct from_options *options, const struct batch_options *batch,
                            struct output *output)
{
    const uint64_t start_ns = clock_ns();
    const recording programs = read_recordings(options);
    struct cause cause;
    if (!cache_can_store(tool_cache(), &cause))
        die(EXIT_ENVIRONMENT, "%s", cause.text);

    struct session session = {options, batch->devices, .results = tool.json ? json_array() : NULL,
                              .diagnostics = tool.json ? json_array() : NULL};
    struct pool pool = {.size = batch->jobs, .timeout_ns = batch->timeout_ns};
    replay_list replays = {0};
    for (size_t i = 0; i < batch->devices->count; i++)
        if (!repeats_a_target(batch->devices, i))
            add_replays(&replays, &programs, batch, batch->devices->at[i]);
    replay_all(&pool, &replays, report, &session);
    push_queue_run();

    json_t *document = tool.json ? json_object() : NULL;
    if (session.to_pack.count == 0 && session.status == EXIT_DONE) {
        complain("no program of the recording could be cached");
        session.status = EXIT_FAILED;
    }
    /* Nobody can mend a recorded source, so one that fails does not hold the others back. */
    if (session.to_pack.count && output->path) {
        fill_pack(&session, &output->packer);
        output_write(output, document, options->quiet);
    }
    report_totals(&session, document, clock_ns() - start_ns);
    return session.status;
}
