#include "build/fetch.h"

#include "commands/commands.h"
#include "explain/inputs.h"
#include "print.h"
#include "remote/remote.h"
#include "request.h"

static const char help[] =
    "usage: clcc why [OPTION]... [FILE|KEY]\n"
    "\n"
    "Says why a file misses the cache, by comparing it with the nearest earlier entry. With a\n"
    "key, why that build was compiled. Without an argument, why the latest miss of any\n"
    "application was one.\n"
    "\n" REQUEST_HELP "\n"
    "Example: clcc why -I include -D TILE=16 gemm.cl\n";

struct explanation {
    struct inputs inputs;
    const char *name;
    const char *when; /* "" for a build that is only planned */
    enum outcome outcome;
    const char *reason;
    text_list causes;
    const struct stored *nearest;
};

typedef VEC(struct explanation) explanation_list;

static bool has_reason(const struct explanation *explanation, enum reason reason)
{
    return strcmp(explanation->reason, reason_name(reason)) == 0;
}

/* For a key that no entry had. */
static void compare_with_earlier(struct explanation *explanation)
{
    static stored_list entries;
    text_list differences = {0};
    if (entries.count == 0 && tool_cache()->shelves.count)
        catalog_read_all("", &entries);
    explanation->nearest = find_nearest(&explanation->inputs, &entries, &differences);
    VEC_EACH(difference, &differences)
        TOOL_PUSH(&explanation->causes, *difference);
    if (!explanation->nearest)
        TOOL_PUSH(
            &explanation->causes,
            "the cache has no earlier entry of this program: it is new, or its entry was deleted");
}

static void explain(explanation_list *list, struct explanation explanation)
{
    const char *detail = explanation.inputs.meta.detail;
    if (explanation.outcome == OUTCOME_UNCACHED)
        TOOL_PUSH(&explanation.causes, tool_printf("uncached: %s", detail));
    else if (explanation.outcome == OUTCOME_FAILED)
        TOOL_PUSH(&explanation.causes, tool_printf("failed: %s", detail));
    else if (explanation.outcome == OUTCOME_MISS && !has_reason(&explanation, REASON_ABSENT))
        TOOL_PUSH(&explanation.causes, detail);
    if (has_reason(&explanation, REASON_ABSENT) || has_reason(&explanation, REASON_READ_ONLY) ||
        has_reason(&explanation, REASON_JOB_DROPPED) ||
        reason_blames_remote(reason_named(explanation.reason)) ||
        explanation.outcome == OUTCOME_FAILED)
        compare_with_earlier(&explanation);
    TOOL_PUSH(list, explanation);
}

static text_list state_of_job(enum item_kind kind, const struct meta *meta)
{
    text_list causes = {0};
    if (kind == ITEM_JOB)
        TOOL_PUSH(&causes,
                  tool_printf("its entry has been waiting for a worker since %s (see 'clcc warm')",
                              format_ago(meta->created_ns)));
    if (kind == ITEM_DROPPED)
        TOOL_PUSH(&causes, "its job was dropped, so the next build stores the entry by itself");
    return causes;
}

static void explain_stored(explanation_list *list, const struct stored *stored)
{
    static const enum outcome outcomes[] = {[ITEM_ENTRY] = OUTCOME_MISS,
                                            [ITEM_FAILED] = OUTCOME_FAILED,
                                            [ITEM_UNCACHED] = OUTCOME_UNCACHED,
                                            [ITEM_JOB] = OUTCOME_MISS,
                                            [ITEM_DROPPED] = OUTCOME_UNCACHED};
    const struct meta *meta = &stored->meta;
    text_list causes = state_of_job(stored->kind, meta);
    if (*meta->remote)
        TOOL_PUSH(&causes,
                  tool_printf("it was compiled elsewhere, and fetched from %s", meta->remote));
    explain(
        list,
        (struct explanation){
            .inputs = inputs_of_stored(stored),
            .name = *meta->name ? path_from_here(meta->directory, meta->name) : stored_name(stored),
            .when = tool_printf(", %s in %s", format_ago(meta->created_ns), meta->application),
            .outcome = meta->error ? OUTCOME_FAILED : outcomes[stored->kind],
            .reason = meta->reason,
            .causes = causes,
        });
}

static void take_answer(const struct remote_report *report, void *data)
{
    struct explanation *explanation = data;
    if (report->outcome == REMOTE_MOVED) {
        explanation->outcome = OUTCOME_HIT;
        explanation->reason = reason_name(REASON_REMOTE);
    }
    TOOL_PUSH(&explanation->causes, report->outcome == REMOTE_MOVED
                                        ? "the remote has it, and the next build will fetch it"
                                    : report->outcome == REMOTE_ABSENT
                                        ? "the remote lacks it too"
                                        : tool_printf("%s", report->detail));
}

/* As a build would, but nothing is stored. */
static void ask_remote(struct explanation *explanation, const struct result *result)
{
    struct cause cause;
    if (fetch_may_ask(tool_cache(), &cause))
        remote_fetch(&(struct remote_task){&result->key, 1, .dry_run = true, .report = take_answer,
                                           .data = explanation});
    else
        TOOL_PUSH(&explanation->causes, tool_printf("%s", cause.text));
}

static void explain_file(explanation_list *list, const char *path, const struct request *request)
{
    const device_choice devices = choose_devices(&request->devices);
    const struct planned_file *file = plan_one_file(path, request, &devices);
    VEC_EACH(build, &file->builds) {
        VEC_EACH(each, &(*build)->results) {
            struct result *result = *each;
            struct stored record;
            struct explanation explanation = {.name = path, .when = ""};
            if (!build_look_up(*build, result) && catalog_get(result->key, ITEM_ENTRY, &record))
                explanation.causes = state_of_job(record.kind, &record.meta);
            if (result->outcome != OUTCOME_HIT && catalog_get(result->key, ITEM_FAILED, &record))
                TOOL_PUSH(
                    &explanation.causes,
                    tool_printf(
                        "its build failed %s, and failures are never cached (see 'clcc log %s')",
                        format_ago(record.meta.created_ns), format_key(result->key)));
            if (result->outcome == OUTCOME_MISS && tool_cache()->no_writing.reason != REASON_NONE)
                TOOL_PUSH(&explanation.causes,
                          tool_printf("it will not be stored: %s", tool_cache()->no_writing.text));
            explanation.inputs = inputs_of_build(*build, result);
            explanation.outcome = result->outcome;
            explanation.reason = reason_name(result->cause.reason);
            if (fetch_is_due(tool_cache(), result))
                ask_remote(&explanation, result);
            explain(list, explanation);
        }
    }
}

static void print_explanation(const struct explanation *explanation)
{
    const struct stored *nearest = explanation->nearest;
    printf("%s on %s: %s%s, key %s\n", escaped(explanation->name),
           escaped(explanation->inputs.meta.device), outcome_name(explanation->outcome),
           escaped(explanation->when), format_key(explanation->inputs.key));
    VEC_EACH(cause, &explanation->causes)
        printf("  %s\n", escaped(*cause));
    if (nearest)
        printf("  (compared with %s, built %s by %s)\n", format_key(nearest->key),
               format_ago(nearest->meta.created_ns), escaped(nearest->meta.application));
}

static void add_json(json_t *array, const struct explanation *explanation)
{
    json_t *object = append_object(array);
    put_text(object, "file", explanation->name);
    put_text(object, "application", explanation->inputs.meta.application);
    put_text(object, "device", explanation->inputs.meta.device);
    put_text(object, "key", digest_hex(explanation->inputs.key).text);
    put_text(object, "outcome", outcome_name(explanation->outcome));
    put_text(object, "reason", explanation->reason);
    json_t *causes = put_array(object, "causes");
    VEC_EACH(cause, &explanation->causes)
        append(causes, json_span(span_of(*cause)));
    put(object, "compared_with",
        explanation->nearest ? json_string(digest_hex(explanation->nearest->key).text)
                             : json_null());
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option names[] = {REQUEST_OPTIONS, COMMON_OPTIONS};
    struct request request = {0};
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS, names)) != -1;)
        request_take(&request, option, argv);
    expect_operands(argc, argv, 0, 1, "");
    const char *operand = argv[optind];

    explanation_list list = {0};
    if (operand && !is_key_operand(operand)) {
        explain_file(&list, operand, &request);
    } else if (request.options) {
        die_usage("build options need a file");
    } else {
        const stored_list found =
            catalog_find(&(struct catalog_query){operand, &request.devices, FIND_COMPILED});
        VEC_EACH(stored, &found)
            explain_stored(&list, stored);
    }

    if (tool.json) {
        json_t *document = json_object();
        json_t *builds = put_array(document, "builds");
        VEC_EACH(explanation, &list)
            add_json(builds, explanation);
        print_json(document);
    } else {
        VEC_EACH(explanation, &list)
            print_explanation(explanation);
    }
    return EXIT_DONE;
}

const struct command command_why = {"why", "explain a miss", help, run};
