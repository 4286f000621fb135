#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "catalog.h"
#include "commands/commands.h"
#include "print.h"
#include "values.h"

static const char help[] =
    "usage: clcc ls [OPTION]...\n"
    "\n"
    "Lists the entries, and the failed and uncached builds, the most recently used first.\n"
    "\n"
    "  -d, --device DEVICE   only for this device; may be repeated\n"
    "  --application NAME    only those built by an application with this in its name\n"
    "  --status STATUS       only cached, failed, uncached, pending or dropped\n"
    "  --newer AGE, --older AGE       by last use: 90s, 15m, 12h, 30d\n"
    "  --larger SIZE, --smaller SIZE  by size on disk: 100K, 2M\n"
    "  --slower TIME, --faster TIME   by build time: 250ms, 2s\n"
    "  --sort FIELD          age, size, time, name, device, application, status or key\n"
    "  -r, --reverse         turn the order round\n"
    "\n"
    "Example: clcc ls --slower 2s --sort time\n";

enum measure {
    MEASURE_AGE,
    MEASURE_SIZE,
    MEASURE_TIME,
    MEASURE_COUNT
};

/* The orders that are not by a measure follow those that are. */
enum order {
    ORDER_NAME = MEASURE_COUNT,
    ORDER_DEVICE,
    ORDER_APPLICATION,
    ORDER_STATUS,
    ORDER_KEY,
    ORDER_COUNT
};

static const char *const order_names[ORDER_COUNT] = {"age",    "size",        "time",   "name",
                                                     "device", "application", "status", "key"};

struct listing {
    text_list devices;
    const char *application;
    const char *status;
    uint64_t least[MEASURE_COUNT];
    uint64_t most[MEASURE_COUNT];
    size_t order;
    bool reverse;
    uint64_t now_ns;
};

static uint64_t measure_of(const struct listing *listing, const struct stored *stored,
                           size_t measure)
{
    if (measure == MEASURE_AGE)
        return listing->now_ns > stored->used_ns ? listing->now_ns - stored->used_ns : 0;
    return measure == MEASURE_SIZE ? stored->size : stored->meta.compile_ns;
}

static bool is_listed(const struct listing *listing, const struct stored *stored)
{
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++) {
        const uint64_t value = measure_of(listing, stored, measure);
        if (value < listing->least[measure] || value > listing->most[measure])
            return false;
    }
    return (!listing->status || strcasecmp(listing->status, stored_status(stored)) == 0) &&
           (!listing->application || strcasestr(stored->meta.application, listing->application)) &&
           stored_is_for(stored, &listing->devices);
}

static int compare_by(const struct listing *listing, size_t order, const struct stored *a,
                      const struct stored *b)
{
    switch (order) {
    case ORDER_NAME:
        return strcmp(a->meta.name, b->meta.name);
    case ORDER_DEVICE:
        return strcmp(a->meta.device, b->meta.device);
    case ORDER_APPLICATION:
        return strcmp(a->meta.application, b->meta.application);
    case ORDER_STATUS:
        return strcmp(stored_status(a), stored_status(b));
    case ORDER_KEY:
        return memcmp(a->key.bytes, b->key.bytes, DIGEST_SIZE);
    default: {
        /* The youngest, the largest and the slowest come first. */
        const uint64_t first = measure_of(listing, order == MEASURE_AGE ? a : b, order);
        const uint64_t second = measure_of(listing, order == MEASURE_AGE ? b : a, order);
        return (first > second) - (first < second);
    }
    }
}

static int compare(const void *a, const void *b, void *data)
{
    const struct listing *listing = data;
    const struct stored *first = *(const struct stored *const *)(listing->reverse ? b : a);
    const struct stored *second = *(const struct stored *const *)(listing->reverse ? a : b);
    int result = compare_by(listing, listing->order, first, second);
    if (result == 0)
        result = compare_by(listing, MEASURE_AGE, first, second);
    return result ? result : compare_by(listing, ORDER_KEY, first, second);
}

static uint64_t parse_measure(size_t measure, const char *text)
{
    uint64_t bytes = 0;
    if (measure != MEASURE_SIZE)
        return parse_duration(text);
    if (!parse_size(span_of(text), &bytes))
        die_usage("'%s' is not a size such as 100K or 2M", text);
    return bytes;
}

static size_t parse_order(const char *text)
{
    for (size_t order = 0; order < ORDER_COUNT; order++)
        if (strcasecmp(text, order_names[order]) == 0)
            return order;
    die_usage("cannot sort by '%s'", text);
}

static void parse_options(int argc, char **argv, struct listing *listing)
{
    enum {
        APPLICATION = OPTION_OWN,
        STATUS,
        SORT,
        LEAST,
        MOST = LEAST + MEASURE_COUNT
    };
    static const struct option names[] = {
        {"device", required_argument, NULL, 'd'},
        {"application", required_argument, NULL, APPLICATION},
        {"status", required_argument, NULL, STATUS},
        {"older", required_argument, NULL, LEAST + MEASURE_AGE},
        {"newer", required_argument, NULL, MOST + MEASURE_AGE},
        {"larger", required_argument, NULL, LEAST + MEASURE_SIZE},
        {"smaller", required_argument, NULL, MOST + MEASURE_SIZE},
        {"slower", required_argument, NULL, LEAST + MEASURE_TIME},
        {"faster", required_argument, NULL, MOST + MEASURE_TIME},
        {"sort", required_argument, NULL, SORT},
        {"reverse", no_argument, NULL, 'r'},
        COMMON_OPTIONS,
    };
    for (int option; (option = next_option(argc, argv, "d:r", names)) != -1;) {
        if (option == 'd')
            TOOL_PUSH(&listing->devices, optarg);
        else if (option == 'r')
            listing->reverse = true;
        else if (option == APPLICATION)
            listing->application = optarg;
        else if (option == STATUS)
            listing->status = optarg;
        else if (option == SORT)
            listing->order = parse_order(optarg);
        else if (option >= MOST)
            listing->most[option - MOST] = parse_measure((size_t)(option - MOST), optarg);
        else
            listing->least[option - LEAST] = parse_measure((size_t)(option - LEAST), optarg);
    }
    expect_operands(argc, argv, 0, 0, "");
    const char *status = listing->status;
    bool known = !status;
    for (enum item_kind kind = 0; status && item_is_record(kind); kind++)
        known |= strcasecmp(status, stored_status(&(struct stored){.kind = kind})) == 0;
    if (!known)
        die_usage("--status is cached, failed, uncached, pending or dropped, not '%s'", status);
}

typedef VEC(const struct stored *) row_list;

static void print_table(const struct listing *listing, const row_list *rows)
{
    int width = (int)strlen("DEVICE");
    VEC_EACH(row, rows)
        if (strnlen((*row)->meta.device, 40) > (size_t)width)
            width = (int)strnlen((*row)->meta.device, 40);
    if (rows->count)
        printf("%-12s  %-8s  %9s  %8s  %8s  %-*s  %s\n", "KEY", "STATUS", "SIZE", "BUILD", "USED",
               width, "DEVICE", "SOURCE");
    VEC_EACH(row, rows) {
        const struct stored *stored = *row;
        printf("%s  %-8s  %9s  %8s  %8s  %-*s  %s%s%s\n", format_key(stored->key),
               stored_status(stored), format_size(stored->size),
               format_duration(stored->meta.compile_ns),
               format_duration(measure_of(listing, stored, MEASURE_AGE)), width,
               escaped(stored->meta.device), escaped(stored_name(stored)),
               *stored->meta.options ? " " : "", escaped(stored->meta.options));
    }
}

/* An entry a line, so that a large cache is never in memory as JSON. */
static void print_rows_json(const row_list *rows)
{
    fputs("{\"entries\": [", stdout);
    VEC_EACH(row, rows) {
        fputs(row == rows->at ? "\n  " : ",\n  ", stdout);
        print_json_line(stored_json(*row));
    }
    puts(rows->count ? "\n]}" : "]}");
}

static enum exit_status run(int argc, char **argv)
{
    struct listing listing = {.most = {UINT64_MAX, UINT64_MAX, UINT64_MAX}, .order = MEASURE_AGE};
    parse_options(argc, argv, &listing);

    stored_list all = {0};
    row_list rows = {0};
    const size_t damaged = catalog_read(tool_cache_dir(), "", &all);
    listing.now_ns = clock_wall_ns();
    VEC_EACH(stored, &all)
        if (is_listed(&listing, stored))
            TOOL_PUSH(&rows, stored);
    if (rows.count)
        qsort_r(rows.at, rows.count, sizeof(const struct stored *), compare, &listing);

    if (tool.json)
        print_rows_json(&rows);
    else
        print_table(&listing, &rows);
    if (damaged)
        complain("warning: %s not listed (see 'clcc verify')",
                 plural(damaged, "damaged file is", "damaged files are"));
    return EXIT_DONE;
}

const struct command command_ls = {"ls", "list what the cache holds", help, run};
