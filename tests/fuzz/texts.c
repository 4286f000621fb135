/* The parsers of text. */
#include <errno.h>
#include <sys/stat.h>

#include "cli/tool.h"
#include "diagnostics/export.h"
#include "diagnostics/render.h"
#include "flow/build.h"
#include "flow/describe.h"
#include "fuzz.h"
#include "key/key.h"
#include "pack/bundle.h"
#include "vendor/registry.h"

/* An input must not reach this machine's files by naming them. */
static bool hide_files;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __real_stat(const char *path, struct stat *status);
int __wrap_stat(const char *path, struct stat *status);

int __wrap_stat(const char *path, struct stat *status)
{
    errno = ENOENT;
    return hide_files ? -1 : __real_stat(path, status);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool scan_text(struct scan *scan, struct span source, const struct options *options,
                      struct span embedded)
{
    struct cause cause;
    struct buf fields = {0};
    hide_files = true;
    const bool done =
        scan_run(scan, &(struct scan_input){source, options, true, .embedded = embedded}, &cause);
    REQUIRE(!done || scan_unchanged(scan, &cause));
    key_write_recipe(&fields, "build", scan, "/");
    key_options_text(&tool.arena, tool_keep(&fields), "option");
    return done;
}

void fuzz_options(struct span input)
{
    struct options options = {0};
    struct options folder = {0};
    struct scan scan = {0};
    struct buf text = {0};
    options_parse(&options, &tool.arena, input.data, false);
    scan_text(&scan, span_of("#include A\n#include B(x)\n"), &options, span_of(""));
    scan_free(&scan);

    if (!*input.data)
        return;
    options_write_folder(&text, input.data);
    options_parse(&folder, &tool.arena, tool_keep(&text).data, false);
    REQUIRE(folder.items.count == 1 && folder.items.at->kind == OPTION_FOLDER);
}

/* The source, and the headers a.h, b.h and d/a.h, with a byte 1 between them. */
void fuzz_scanner(struct span input)
{
    static const char *const names[] = {"a.h", "b.h", "d/a.h"};
    struct scan scan = {0};
    struct buf embedded = {0};
    struct span source = span_of("");
    struct span text;
    span_split(&input, '\1', &source);
    for (size_t i = 0; i < COUNT_OF(names) && span_split(&input, '\1', &text); i++)
        embedded_add(&embedded, span_of(names[i]), text);
    if (scan_text(&scan, source, &(struct options){0}, tool_keep(&embedded))) {
        struct buf includes = {0};
        struct buf headers = {0};
        struct buf rewritten = {0};
        describe_includes(&includes, &scan);
        describe_headers(&headers, &scan);
        bundle_make(
            &(struct program_text){"k.cl", source, tool_keep(&includes), tool_keep(&headers), {0}},
            &rewritten, &embedded, NULL);
        buf_free(&rewritten);
        buf_free(&embedded);
    }
    scan_free(&scan);
}

/* The log, a byte 1, and the source. */
void fuzz_log(struct span input)
{
    static FILE *nowhere;
    const struct target target = {.vendor = vendor_named(input.size % 2 ? "nvidia" : "pocl"),
                                  .driver_version = "",
                                  .device_name = "device"};
    struct span log = span_of("");
    span_split(&input, '\1', &log);
    struct buf copy = {0};
    buf_set(&copy, log);
    struct plan plan = {.recipe = {.source = input, .file = "k.cl"}, .directory = "/work"};
    scan_text(&plan.scan, input, &plan.options, span_of(""));

    struct collection collection = {0};
    json_t *array = json_array();
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    collect_log(&collection,
                &(struct build_log){&plan, &target, buf_span(&copy), .output = span_of("")});
    render_diagnostics(nowhere, &collection, true);
    export_json(array, &collection);
    json_decref(array);
    buf_free(&copy);
    scan_free(&plan.scan);
}

void fuzz_settings(struct span input)
{
    struct settings settings;
    REQUIRE(file_publish("clcc.conf", input, PUBLISH_REPLACE, NULL) &&
            setenv("CLCC_CONFIG", "clcc.conf", 1) == 0);
    settings_reset(&settings);
    settings_load(&settings, &tool.arena);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        REQUIRE(settings.value[setting].text && settings.value[setting].origin);
    REQUIRE(settings.value[SETTING_FINISH].number <= FINISH_INLINE);
}
