#include "build/request.h"
#include "catalog/events.h"
#include "cli/arguments.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "explain/explain.h"
#include "flow/build.h"
#include "remote/remote.h"

static const char help[] =
    "usage: clcc why [OPTION]... [FILE|KEY]\n"
    "\n"
    "Says why a file misses the cache, by comparing it with the nearest earlier entry, and shows\n"
    "the lines that differ. With a key, why that build was compiled. Without an argument, why the\n"
    "latest miss of any application was one.\n"
    "\n"
    "  --run                  explain every build of the latest run that was not a hit\n"
    "  --application NAME     look only at the applications with this in their name\n"
    "  --full                 show all the lines that differ, at their full length\n" REQUEST_HELP
    "\n"
    "Example: clcc why --run --application solve.py\n";

static void take_answer(const struct remote_report *report, void *data)
{
    struct explanation *explanation = data;
    if (report->outcome == REMOTE_MOVED) {
        explanation->outcome = OUTCOME_HIT;
        explanation->reason = reason_name(REASON_REMOTE);
    }
    say(&explanation->causes,
        report->outcome == REMOTE_MOVED    ? "the remote has it, and the next build will fetch it"
        : report->outcome == REMOTE_ABSENT ? "the remote lacks it too"
                                           : tool_printf("%s", report->detail));
}

/* As a build would, but nothing is stored. */
static void ask_remote(struct explanation *explanation, const struct result *result)
{
    struct cause cause;
    if (fetch_may_ask(tool_cache(), &cause))
        remote_fetch(&(struct remote_batch){&result->key, 1, .dry_run = true, .report = take_answer,
                                            .data = explanation});
    else
        say(&explanation->causes, tool_printf("%s", cause.text));
}

static void explain_file(explanation_list *list, const char *path, const struct request *request)
{
    const device_choice devices = request_devices(request);
    const struct planned_file *file = plan_one_file(path, request, &devices);
    VEC_EACH(build, &file->builds) {
        /* The tool's own builds take no portable entry, but an application's would. */
        build_find(*build, (*build)->plan->devices.at[0] ? FIND_PORTABLE : FIND_HERE);
        VEC_EACH(each, &(*build)->results) {
            const struct result *result = *each;
            struct stored record;
            struct explanation explanation = {.name = path, .when = "", .count = 1};
            if (result_is_portable(result))
                say(&explanation.causes,
                    tool_printf("an application gets the portable entry %s: %s",
                                format_key(result->entry_key), result->cause.text));
            if (result->outcome != OUTCOME_HIT && catalog_get(result->key, ITEM_ENTRY, &record))
                explain_job(&explanation, &record);
            if (result->outcome != OUTCOME_HIT && catalog_get(result->key, ITEM_FAILED, &record))
                say(&explanation.causes,
                    tool_printf(
                        "its build failed %s, and failures are never cached (see 'clcc log %s')",
                        format_ago(record.meta.created_ns), format_key(result->key)));
            if (result->outcome == OUTCOME_MISS && tool_cache()->no_writing.reason != REASON_NONE)
                say(&explanation.causes,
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

static const char *names_of(const application_list *applications)
{
    struct buf names = {0};
    for (size_t i = applications->count; i-- > 0;)
        buf_printf(&names, "%s%s", applications->at[i].name, i ? ", " : "");
    return tool_keep(&names).data;
}

/* How many builds that were not hits the journal has only counted. */
static uint64_t count_summed(const event_list *events)
{
    uint64_t count = 0;
    VEC_EACH(event, events)
        if (event->outcome != OUTCOME_HIT && event->count > 1)
            count += event->count - 1;
    return count;
}

static void print_run(const event_list *events)
{
    const application_list applications = events_by_application(events);
    const struct journal_totals totals = journal_totals(events);
    printf("the run of %s that began %s: %s\n", escaped(names_of(&applications)),
           format_ago(events->at[0].run), format_outcomes(&totals));
    if (count_summed(events))
        printf("  (%s too long ago to be explained)\n",
               plural(count_summed(events), "build is", "builds are"));
}

static json_t *run_json(const event_list *events)
{
    const application_list applications = events_by_application(events);
    const struct journal_totals totals = journal_totals(events);
    json_t *object = json_object();
    json_t *names = put_array(object, "applications");
    for (size_t i = applications.count; i-- > 0;)
        append(names, json_span(span_of(applications.at[i].name)));
    put_text(object, "began", format_time(events->at[0].run));
    put_totals(object, &totals);
    put_number(object, "unexplained", count_summed(events));
    return object;
}

struct question {
    struct request request;
    const char *operand;
    const char *application;
    bool of_run;
    bool in_full;
};

static void parse_question(int argc, char **argv, struct question *question)
{
    enum {
        APPLICATION = OPTION_OWN,
        FULL,
        RUN
    };
    static const struct option names[] = {{"application", required_argument, NULL, APPLICATION},
                                          {"full", no_argument, NULL, FULL},
                                          {"run", no_argument, NULL, RUN},
                                          REQUEST_OPTIONS,
                                          COMMON_OPTIONS};
    for (int option; (option = next_option(argc, argv, REQUEST_LETTERS, names)) != -1;) {
        if (option == APPLICATION)
            question->application = parse_application(optarg);
        else if (option == FULL)
            question->in_full = true;
        else if (option == RUN)
            question->of_run = true;
        else
            request_take(&question->request, option, argv);
    }
    expect_operands(argc, argv, 0, 1, "");
    question->operand = argv[optind];
    if (question->operand && (question->of_run || question->application))
        die_usage("%s goes with no file or key", question->of_run ? "--run" : "--application");
}

static enum exit_status run(int argc, char **argv)
{
    struct question question = {0};
    parse_question(argc, argv, &question);
    const text_list *devices = &question.request.devices;

    explanation_list list = {0};
    event_list events = {0};
    if (question.operand && !is_key_operand(question.operand)) {
        explain_file(&list, question.operand, &question.request);
    } else if (question.request.options) {
        die_usage("build options need a file");
    } else if (question.of_run) {
        events = events_of_latest_run(question.application);
        explain_run(&list, &events, devices);
    } else {
        const stored_list found = catalog_find(&(struct catalog_query){
            question.operand, devices, FIND_COMPILED, .application = question.application});
        VEC_EACH(stored, &found)
            explain_stored(&list, stored);
    }

    if (tool.json) {
        json_t *document = json_object();
        if (events.count)
            put(document, "run", run_json(&events));
        json_t *builds = put_array(document, "builds");
        VEC_EACH(explanation, &list)
            append(builds, explanation_json(explanation));
        print_json(document);
        return EXIT_DONE;
    }
    if (events.count)
        print_run(&events);
    VEC_EACH(explanation, &list)
        explanation_print(explanation, question.in_full);
    return EXIT_DONE;
}

const struct command command_why = {"why", "explain a miss, or all those of a run", help, run};
