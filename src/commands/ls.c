#include <stdlib.h>

#include "base/words.h"
#include "catalog/catalog.h"
#include "cli/arguments.h"
#include "cli/print.h"
#include "cli/tool_cache.h"
#include "commands/commands.h"
#include "os/clock.h"

static const char help[] =
    "usage: clcc ls [OPTION]...\n"
    "\n"
    "Lists the entries, and the failed and uncached builds, the most recently used first. Source\n"
    "from memory is named after its application or script, as in <solve.py>.\n"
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

/* What is wider than this pushes the rest of its own row aside. */
enum {
    DEVICE_WIDTH = 40,
    KERNELS_WIDTH = 32
};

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
    return (!listing->status ||
            span_is_any_case(span_of(listing->status), stored_status(stored))) &&
           stored_is_wanted(stored, &listing->devices, listing->application);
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

/* qsort passes no argument on to the comparison. */
static const struct listing *being_sorted;

static int compare(const void *a, const void *b)
{
    const struct listing *listing = being_sorted;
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
        if (span_is_any_case(span_of(text), order_names[order]))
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
        known |= span_is_any_case(span_of(status), stored_status(&(struct stored){.kind = kind}));
    if (!known)
        die_usage("--status is cached, failed, uncached, pending or dropped, not '%s'", status);
}

typedef VEC(const struct stored *) row_list;

/* As many names as fit, and the number of the others. The first is shown however long it is. */
static const char *kernels_of(const struct stored *stored)
{
    struct span rest = span_of(stored->kernel_names);
    struct buf shown = {0};
    size_t left = words_count(rest);
    if (left == 0)
        return "-";
    for (struct span name; span_split(&rest, ' ', &name); left--) {
        if (shown.size && shown.size + 1 + name.size > KERNELS_WIDTH - strlen(" +99"))
            break;
        buf_printf(&shown, "%s%.*s", shown.size ? "," : "", SPAN_ARG(name));
    }
    if (left)
        buf_printf(&shown, " +%zu", left);
    return tool_keep(&shown).data;
}

static void widen(int *width, const char *text, size_t most)
{
    const int size = (int)span_first(span_of(text), most).size;
    if (size > *width)
        *width = size;
}

static void print_table(const struct listing *listing, const row_list *rows)
{
    int device_width = (int)strlen("DEVICE");
    int kernels_width = (int)strlen("KERNELS");
    VEC_EACH(row, rows) {
        widen(&device_width, (*row)->meta.device, DEVICE_WIDTH);
        widen(&kernels_width, kernels_of(*row), KERNELS_WIDTH);
    }
    if (rows->count)
        printf("%-12s  %-8s  %9s  %8s  %8s  %-*s  %-*s  %s\n", "KEY", "STATUS", "SIZE", "BUILD",
               "USED", device_width, "DEVICE", kernels_width, "KERNELS", "SOURCE");
    VEC_EACH(row, rows) {
        const struct stored *stored = *row;
        printf("%s  %-8s  %9s  %8s  %8s  %-*s  %-*s  %s%s%s\n", format_key(stored->key),
               stored_status(stored), format_size(stored->size),
               format_duration(stored->meta.compile_ns),
               format_duration(measure_of(listing, stored, MEASURE_AGE)), device_width,
               escaped(stored->meta.device), kernels_width, escaped(kernels_of(stored)),
               escaped(stored_name(stored)), *stored->meta.options ? " " : "",
               escaped(stored->meta.options));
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
    being_sorted = &listing;
    if (rows.count)
        qsort(rows.at, rows.count, sizeof(const struct stored *), compare);
    being_sorted = NULL;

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
