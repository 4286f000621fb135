#include "doctor/thorough.h"

#include "backend/registry.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/record.h"
#include "base/words.h"
#include "cli/environment.h"
#include "cli/json.h"
#include "cli/print.h"
#include "cli/scratch.h"
#include "cli/tool_cache.h"
#include "doctor/exercises.h"
#include "machine/devices.h"
#include "machine/loader.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/folder.h"
#include "os/self.h"
#include "os/tool/files.h"
#include "pool/pool.h"
#include "serve/account.h"
#include "worker/worker.h"

/* ---- Printing the findings ----
 *
 * Printing what `clcc doctor --thorough` has found, as text or as JSON. The result is meant for a
 * public bug report, so it names no folder.
 *
 * Call findings_begin, then findings_device and findings_add for each device, and findings_end. */

enum finding {
    FINDING_OK,
    FINDING_SKIPPED,
    FINDING_FAILED,
    FINDING_COUNT
};

static const char *const finding_names[FINDING_COUNT] = {"ok", "skipped", "failed"};

static json_t *document, *device_array, *checks; /* with --json */
static uint64_t counts[FINDING_COUNT];
static uint64_t start_ns;

/* Cuts every absolute path down to its last part. A folder's name may have spaces in it, so a path
 * is taken to reach up to the last slash of its line. */
static const char *without_folders(const char *text)
{
    struct buf out = {0};
    for (const char *at = text; *at; at++) {
        const bool starts_path = *at == '/' && (at == text || strchr(" \n'\"(<=:I", at[-1]));
        if (starts_path) {
            at = span_find_last(span_until(at, '\n'), '/');
            buf_add_text(&out, "...");
        }
        buf_add_char(&out, *at);
    }
    return tool_keep(&out).data;
}

/* Both of the usual loaders have this extension. CUDA's does not. */
static const char *loader_version(void)
{
    enum {
        LOADER_VERSION = 2,
        LOADER_NAME = 3
    };
    typedef cl_int loader_query(cl_uint what, size_t room, void *into, size_t *size_ret);
    loader_query *query =
        (loader_query *)opencl.clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
    char name[128] = "";
    char version[128] = "";
    const char *real = path_real(&tool.arena, loader_path());
    const char *file = path_leaf(real ? real : loader_path());
    if (!query || query(LOADER_NAME, sizeof name - 1, name, NULL) != CL_SUCCESS ||
        query(LOADER_VERSION, sizeof version - 1, version, NULL) != CL_SUCCESS)
        return file;
    return tool_printf("%s %s, %s", name, version, file);
}

static void add_fact(json_t *object, const char *name, const char *text)
{
    if (object)
        put_text(object, name, text);
    else
        printf("%-9s %s\n", name, escaped(text));
}

static void findings_begin(void)
{
    need_loader("");
    start_ns = clock_ns();
    document = tool.json ? json_object() : NULL;
    add_fact(document, "clcc", PACKAGE_VERSION);
    add_fact(document, "loader",
             tool_printf("%s, %s layers", loader_version(),
                         loader_way_in(loader_path()) == WAY_AS_LAYER ? "with" : "without"));
    device_array = document ? put_array(document, "devices") : NULL;
}

static void findings_device(const struct device *device)
{
    const struct platform *platform = &all_platforms()->at[device->platform];
    json_t *object = device_array ? append_object(device_array) : NULL;
    if (!object)
        putchar('\n');
    add_fact(
        object, "device",
        tool_printf("%s %s (%s)", device->label, device->name, device_type_name(device->type)));
    add_fact(object, "platform", tool_printf("%s, %s", platform->name, platform->version));
    add_fact(object, "driver", query_device_text(&tool.arena, device->id, CL_DRIVER_VERSION));
    checks = object ? put_array(object, "checks") : NULL;
    fflush(stdout); /* its checks take a while */
}

/* `finish` says how far the entries were finished, in the words of `clcc show --json`. */
static void findings_add(const char *check, enum finding finding, const char *text,
                         const char *finish)
{
    counts[finding]++;
    text = without_folders(text);
    if (!checks) {
        printf("%-9s %-11s %s%s%s\n", finding_names[finding], check, escaped(text),
               *finish ? "; finish: " : "", finish);
        return;
    }
    json_t *object = append_object(checks);
    put_text(object, "status", finding_names[finding]);
    put_text(object, "subject", check);
    put_text(object, "finding", text);
    put_text(object, "finish", finish);
}

/* Prints the sum, and returns the tool's status. */
static enum exit_status findings_end(void)
{
    const uint64_t elapsed_ns = clock_ns() - start_ns;
    if (document) {
        put_seconds(document, "seconds", elapsed_ns);
        print_json(document);
    } else {
        printf("\n%s, in %s\n", format_counts(counts, finding_names, FINDING_COUNT),
               format_duration(elapsed_ns));
    }
    if (counts[FINDING_FAILED])
        return EXIT_FAILED;
    return counts[FINDING_OK] ? EXIT_DONE : EXIT_ENVIRONMENT;
}

/* ---- The examination ---- */

enum {
    MOST_CHILDREN = 4 /* each takes a GPU's memory for a context */
};

/* One run of every exercise. */
struct round {
    const char *name;
    const char *driver_cache; /* rounds that have the same name here share the driver's cache */
    unsigned header_value;
    bool is_bare; /* it runs without clcc, and so gives the right answers */
    enum outcome outcome;
    bool is_edit; /* only for the exercise that reads the header */
};

/* The last round has the driver's cache of the miss, which may still hold the old program. */
static const struct round rounds[] = {
    {"without clcc", "bare", 1, .is_bare = true},
    {"on a miss", "miss", 1, .outcome = OUTCOME_MISS},
    {"on a hit", "hit", 1, .outcome = OUTCOME_HIT},
    {"without clcc", "edited", 2, .is_bare = true, .is_edit = true},
    {"after the edit", "miss", 2, .outcome = OUTCOME_MISS, .is_edit = true},
};

/* One exercise on one device. */
struct check {
    const struct exercise *exercise;
    const char *folder;
    enum finding finding; /* it goes on for as long as this is FINDING_OK */
    const char *text;
    struct span right;   /* the record of the latest run without clcc */
    const char *journal; /* the folder that has the latest run's */
    event_list events;
    struct buf finish;
    struct pool_step step;
};

struct examination {
    const struct thorough_options *options;
    struct span bare;    /* the environment without the layer */
    struct span layered; /* and with it */
    const struct device *device;
    VEC(struct check) checks;
};

static bool conclude(struct check *check, enum finding finding, const char *text)
{
    check->finding = finding;
    check->text = text;
    return false;
}

static void need_folder(const char *path)
{
    struct error error;
    if (!folder_create(path, 0700, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
}

/* The driver's cache is not a child's scratch folder, because it must outlive the child: finishing
 * reads it. */
static struct span environment_of(const struct examination *exam, const struct round *round,
                                  const struct check *check)
{
    const char *driver_cache = tool_printf("%s/%s", check->folder, round->driver_cache);
    struct buf variables = {0};
    need_folder(driver_cache);
    environment_add(&variables, "XDG_CACHE_HOME", driver_cache);
    for (const struct backend *const *backend = all_backends; *backend; backend++) {
        for (const char *const *item = (*backend)->scratch_variables; item && *item; item++) {
            struct buf text = {0};
            buf_add_text(&text, *item);
            buf_replace(&text, CHILD_SCRATCH, driver_cache);
            buf_printf(&variables, "%s%c", tool_keep(&text).data, '\0');
        }
    }
    environment_add(&variables, setting_variable(SETTING_DIR), tool_cache_dir());
    environment_add(&variables, SUMMARY_VARIABLE, check->journal);
    /* The user may have the layer on everywhere. */
    environment_add(&variables, setting_variable(SETTING_DISABLE), round->is_bare ? "1" : "0");
    return environment_merge(round->is_bare ? exam->bare : exam->layered, &variables);
}

static void start(const struct examination *exam, const struct round *round, struct check *check,
                  struct pool *pool)
{
    struct error error;
    check->journal = scratch_new_folder();
    if (!store_prepare(check->journal, &error) ||
        !file_publish(tool_printf("%s/" EXERCISE_HEADER, check->folder),
                      span_of(tool_printf("#define VALUE %u\n", round->header_value)),
                      PUBLISH_REPLACE, &error))
        die(EXIT_ENVIRONMENT, "%s", error.text);
    check->step = (struct pool_step){
        .environment = environment_of(exam, round, check), .alone = true, .owner = check};
    const struct step_request request = {STEP_EXERCISE, exam->device->label,
                                         .directory = check->folder,
                                         .exercise = (unsigned)(check->exercise - exercises)};
    message_write_request(&check->step.message, &request, &(struct entry_state){0});
    pool_submit(pool, &check->step);
}

/* Returns why the run has not come to its end, or NULL if it has. */
static const char *read_run(const struct check *check, struct span *record)
{
    const struct pool_step *step = &check->step;
    const struct span output = span_trim(buf_span(&step->message));
    if (step->accident.reason == REASON_TIMEOUT)
        return tool_printf("it did not end within %s", format_duration(step->elapsed_ns));
    if (step->accident.reason != REASON_NONE) {
        const char *how = strchr(step->accident.text, '(');
        const char *line_end = span_find_last(output, '\n');
        return tool_printf(
            "%s%s%s%.300s", how ? "it crashed " : "", how ? how : step->accident.text,
            output.size ? ": " : "",
            arena_copy(&tool.arena,
                       line_end ? span_between(line_end + 1, span_end(output)) : output));
    }
    struct step_reply reply = {0};
    struct entry_state entry = {0};
    struct buf bytes = {0};
    message_read_reply(buf_span(&step->message), &reply, &entry);
    entry_state_free(&entry);
    if (reply.fault.fault != FAULT_NONE ||
        !file_read(tool_printf("%s/" EXERCISE_RECORD, check->folder), MAX_SECTION_SIZE, &bytes,
                   &reply.fault))
        return tool_printf("%s", reply.fault.text);
    *record = tool_keep(&bytes);
    return *record_text(*record, "error") ? record_text(*record, "error") : NULL;
}

/* Returns the first answer that is not the right one, or NULL. */
static const char *compare(struct span right, struct span record)
{
    struct cursor wanted = {.rest = right};
    struct cursor given = {.rest = record};
    for (;;) {
        struct span a = span_of("no more answers");
        struct span b = a;
        const bool has_a = record_next_named(&wanted, "answer", &a);
        const bool has_b = record_next_named(&given, "answer", &b);
        if (!has_a && !has_b)
            return NULL;
        if (span_equal(a, b))
            continue;
        const struct span what = span_until(a.data, '=');
        const bool same_question = what.size < a.size && span_equal(what, span_until(b.data, '='));
        return tool_printf("%s, but without clcc %s", b.data,
                           same_question ? a.data + what.size + 2 : a.data);
    }
}

/* Returns how the builds of the run have differed from what the round calls for, or NULL. */
static const char *check_outcomes(const struct round *round, struct check *check,
                                  struct span record)
{
    check->events.count = 0;
    journal_read(check->journal, &tool.arena, &check->events, NULL);
    VEC_EACH(event, &check->events) {
        struct stored stored;
        if (event->outcome == round->outcome)
            continue;
        const bool is_kept =
            catalog_get(event->key, kind_for_outcome(event->outcome, event->reason), &stored);
        return tool_printf("a build's outcome was '%s' (%s%s%s)", outcome_name(event->outcome),
                           event->reason, is_kept ? ": " : "", is_kept ? stored.meta.detail : "");
    }
    if (check->events.count < record_number(record, "programs"))
        return "a build did not reach clcc's layer";
    if (round->outcome == OUTCOME_HIT && record_number(record, "compiled"))
        return "the driver says that it has compiled the source";
    return NULL;
}

static void note_finish(struct check *check)
{
    VEC_EACH(event, &check->events) {
        struct stored stored;
        if (!catalog_get(event->key, ITEM_ENTRY, &stored) ||
            stage_named(stored.meta.step) == STAGE_COMPILE)
            continue;
        const struct backend *backend = backend_for(stored.meta.vendor);
        const struct span kernels = stored_section(&stored, SECTION_KERNELS);
        words_add(&check->finish,
                  span_of(backend->finish_level ? backend->finish_level(&stored, kernels).word
                                                : "binary"));
    }
}

static void judge(const struct round *round, struct check *check)
{
    struct span record = span_of("");
    const char *fault = read_run(check, &record);
    const char *absent = record_text(record, "absent");
    if (round->is_bare) {
        check->right = record;
        if (fault || *absent)
            conclude(check, FINDING_SKIPPED,
                     fault ? tool_printf("the driver fails without clcc too: %s", fault) : absent);
        return;
    }
    fault = fault ? fault : *absent ? absent : compare(check->right, record);
    fault = fault ? fault : check_outcomes(round, check, record);
    if (fault) {
        conclude(check, FINDING_FAILED, tool_printf("%s, %s", round->name, fault));
    } else if (round->outcome == OUTCOME_HIT) {
        check->text =
            tool_printf("%s, with the same answers", plural(check->events.count, "hit", "hits"));
        note_finish(check);
    } else if (round->is_edit) {
        check->text = tool_printf("%s, and a miss after the edit", check->text);
    }
}

static void note_job(const struct report_row *report, void *data)
{
    struct examination *exam = data;
    VEC_EACH(check, &exam->checks)
        VEC_EACH(event, &check->events)
            if (report->outcome == TASK_DROPPED && digest_equal(event->key, report->key))
                conclude(check, FINDING_FAILED,
                         tool_printf("finishing failed: %s", report->detail));
}

static size_t children_for(const struct device *device)
{
    const struct backend *backend = backend_for(device_target(device)->vendor->name);
    const size_t processors = cpu_usable_count();
    if (backend->is_exclusive && backend->is_exclusive(device->id))
        return 1;
    return processors < MOST_CHILDREN ? processors : MOST_CHILDREN;
}

static void play(struct examination *exam, const struct round *round)
{
    struct pool pool = {.size = children_for(exam->device),
                        .timeout_ns = exam->options->timeout_ns};
    size_t total = 0;
    size_t done = 0;
    if (round->outcome == OUTCOME_HIT && !round->is_bare) {
        struct work_options work = work_defaults();
        work.processes = pool.size;
        work.timeout_ns = pool.timeout_ns;
        work.report = note_job;
        work.data = exam;
        worker_do_jobs(&work);
    }
    VEC_EACH(check, &exam->checks) {
        if (check->finding != FINDING_OK || (round->is_edit && !check->exercise->reads_header))
            continue;
        start(exam, round, check, &pool);
        total++;
    }
    for (struct pool_step *step; (step = pool_wait(&pool));) {
        judge(round, step->owner);
        buf_free(&step->message);
        progress_show(++done, total, round->name);
    }
    tool_erase_progress();
}

static bool is_chosen(const text_list *names, const struct exercise *exercise)
{
    VEC_EACH(name, names)
        if (strcmp(*name, exercise->name) == 0)
            return true;
    return names->count == 0;
}

/* Each device has a cache of its own, or else it could hit what an equal one has stored. */
static void examine(struct examination *exam, const struct device *device)
{
    findings_device(device);
    tool_cache_switch(scratch_new_folder());
    exam->device = device;
    exam->checks.count = 0;
    for (size_t i = 0; i < EXERCISE_COUNT; i++)
        if (is_chosen(&exam->options->checks, &exercises[i]))
            TOOL_PUSH(&exam->checks, (struct check){&exercises[i], .folder = scratch_new_folder()});
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        play(exam, &rounds[i]);
    VEC_EACH(check, &exam->checks)
        findings_add(check->exercise->name, check->finding, check->text,
                     tool_keep(&check->finish).data);
}

static void check_names(const text_list *names)
{
    struct buf known = {0};
    for (size_t i = 0; i < EXERCISE_COUNT; i++)
        words_add(&known, span_of(exercises[i].name));
    const struct span list = tool_keep(&known);
    VEC_EACH(name, names)
        if (!words_hold(list, span_of(*name)))
            die_usage("there is no check '%s'; the checks are: %s", *name, list.data);
}

/* The one exception is that this process does the jobs, so that it can end one that hangs. */
static void use_default_settings(void)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        need_memory(variable_set(setting_variable(setting), ""));
    need_memory(variable_set("CLCC_CONFIG", FILE_NULL) &&
                variable_set(setting_variable(SETTING_FINISH), "manual"));
    tool_use_scratch_cache();
}

enum exit_status check_thoroughly(const struct thorough_options *options)
{
    struct examination exam = {.options = options};
    check_names(&options->checks);
    use_default_settings();
    exam.bare = environment_saved();
    set_up_layer();
    environment_save();
    exam.layered = environment_saved();

    const device_choice devices = choose_devices(&options->devices);
    findings_begin();
    VEC_EACH(device, &devices)
        examine(&exam, *device);
    return findings_end();
}
