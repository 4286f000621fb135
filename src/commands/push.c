#include "base/map.h"
#include "catalog/catalog.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "remote/remote.h"
#include "remote/state.h"

static const char help[] =
    "usage: clcc push [OPTION]... [FILE|KEY]...\n"
    "\n"
    "Sends the remote, which CLCC_REMOTE names, the entries that it lacks or has less finished. A\n"
    "file stands for its latest builds. Without an argument, the whole cache. The status is 1 if\n"
    "an entry had to be skipped, and 3 if the remote failed.\n"
    "\n"
    "  --strip-source         leave out all source and header text, and the logs\n"
    "  -d, --device DEVICE    only the entries for this device; may be repeated\n"
    "  --application NAME     only those built by an application with this in its name\n"
    "  --force                replace whatever the remote has\n"
    "  -n, --dry-run          only say what would be sent\n"
    "  -q, --quiet            print only warnings and errors\n"
    "\n"
    "Example: clcc push --strip-source\n";

struct session {
    struct remote_batch task;
    text_list devices;
    const char *application;
    bool quiet;
    struct map chosen; /* of struct stored, by key */
    VEC(struct digest) keys;
    size_t pending;
    uint64_t counts[REMOTE_OUTCOME_COUNT];
    uint64_t size;
    json_t *results;
};

static const char *const words[REMOTE_OUTCOME_COUNT] = {[REMOTE_MOVED] = "sent",
                                                        [REMOTE_PRESENT] = "present",
                                                        [REMOTE_ABSENT] = "",
                                                        [REMOTE_REFUSED] = "skipped",
                                                        [REMOTE_FAILED] = "failed"};

static void choose(struct session *session, const stored_list *list)
{
    VEC_EACH(stored, list) {
        if (!stored_is_wanted(stored, &session->devices, session->application))
            continue;
        session->pending += stored->kind == ITEM_JOB;
        if (stored->kind != ITEM_ENTRY || map_get(&session->chosen, digest_span(&stored->key)))
            continue;
        need_memory(map_put(&session->chosen, &tool.arena, digest_span(&stored->key), stored));
        TOOL_PUSH(&session->keys, stored->key);
    }
}

static void choose_operand(struct session *session, const char *operand)
{
    const stored_list found =
        catalog_find(&(struct catalog_query){operand, &session->devices, .which = FIND_ANY});
    bool has_entry = false;
    VEC_EACH(stored, &found)
        has_entry |= stored->kind == ITEM_ENTRY;
    if (!has_entry)
        die(EXIT_FAILED, "%s has no binary to push: it is %s", operand, stored_status(found.at));
    choose(session, &found);
}

static void report(const struct remote_report *report, void *data)
{
    struct session *session = data;
    const struct stored *stored = map_get(&session->chosen, digest_span(&report->key));
    if (report->outcome == REMOTE_REFUSED)
        complain("%s (%s) was skipped: %s", stored_name(stored), format_key(report->key),
                 report->detail);
    else if (report->outcome == REMOTE_FAILED && session->counts[REMOTE_FAILED] == 0)
        complain("%s", report->detail);
    session->counts[report->outcome]++;
    session->size += report->size;
    if (tool.json) {
        json_t *object = append_object(session->results);
        put_text(object, "outcome", words[report->outcome]);
        put_text(object, "detail", report->detail);
        put_text(object, "key", digest_hex(report->key).text);
        put_text(object, "file", stored->meta.name);
        put_text(object, "device", stored->meta.device);
        put_number(object, "size", report->size);
    } else if (!session->quiet && report->outcome == REMOTE_MOVED) {
        printf("%s  %s  %9s  %s\n", session->task.dry_run ? "to send" : "sent",
               format_key(report->key), format_size(report->size), escaped(stored_name(stored)));
    }
}

static void report_totals(const struct session *session)
{
    if (tool.json) {
        json_t *document = json_object();
        put(document, "results", session->results);
        json_t *totals = put_object(document, "totals");
        for (enum remote_outcome outcome = 0; outcome < REMOTE_OUTCOME_COUNT; outcome++)
            if (*words[outcome])
                put_number(totals, words[outcome], session->counts[outcome]);
        put_number(totals, "size", session->size);
        put(document, "dry_run", json_boolean(session->task.dry_run));
        print_json(document);
    } else if (!session->quiet && session->keys.count == 0) {
        puts("there is nothing to push");
    } else if (!session->quiet) {
        printf("%s%s%s\n", session->task.dry_run ? "a dry run: " : "",
               format_counts(session->counts, words, REMOTE_OUTCOME_COUNT),
               session->size ? tool_printf(" (%s)", format_size(session->size)) : "");
    }
}

static void parse_options(int argc, char **argv, struct session *session)
{
    enum {
        STRIP_SOURCE = OPTION_OWN,
        APPLICATION,
        FORCE
    };
    static const struct option names[] = {{"strip-source", no_argument, NULL, STRIP_SOURCE},
                                          {"device", required_argument, NULL, 'd'},
                                          {"application", required_argument, NULL, APPLICATION},
                                          {"force", no_argument, NULL, FORCE},
                                          {"dry-run", no_argument, NULL, 'n'},
                                          {"quiet", no_argument, NULL, 'q'},
                                          COMMON_OPTIONS};
    for (int option; (option = next_option(argc, argv, "d:nq", names)) != -1;) {
        if (option == 'd')
            TOOL_PUSH(&session->devices, optarg);
        else if (option == APPLICATION)
            session->application = optarg;
        session->task.strip_source |= option == STRIP_SOURCE;
        session->task.force |= option == FORCE;
        session->task.dry_run |= option == 'n';
        session->quiet |= option == 'q';
    }
}

static enum exit_status run(int argc, char **argv)
{
    struct session session = {.task = {.report = report, .data = &session}};
    stored_list all = {0};
    parse_options(argc, argv, &session);
    if (!remote_is_set(tool_cache()))
        die(EXIT_ENVIRONMENT, "there is no remote: set CLCC_REMOTE");
    if (optind == argc && catalog_read(tool_cache_dir(), "", &all))
        complain("warning: damaged files are left out (see 'clcc verify')");
    choose(&session, &all);
    for (int i = optind; i < argc; i++)
        choose_operand(&session, argv[i]);
    if (session.pending)
        complain(
            "warning: builds that still wait for a worker are left out: run 'clcc warm' first");

    session.results = tool.json ? json_array() : NULL;
    session.task.keys = session.keys.at;
    session.task.count = session.keys.count;
    remote_push(&session.task);
    report_totals(&session);
    if (session.counts[REMOTE_FAILED])
        return EXIT_ENVIRONMENT;
    return session.counts[REMOTE_REFUSED] ? EXIT_FAILED : EXIT_DONE;
}

const struct command command_push = {"push", "send entries to the remote", help, run};
