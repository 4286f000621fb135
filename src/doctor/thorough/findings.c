/* A loader answers for itself only through a function of OpenCL 1.1. */
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS

#include "doctor/thorough/findings.h"

#include "base/path.h"
#include "cli/json.h"
#include "cli/print.h"
#include "machine/loader.h"
#include "os/clock.h"
#include "os/folder.h"
#include "os/tool/files.h"

static const char *const finding_names[FINDING_COUNT] = {"ok", "skipped", "failed"};

static json_t *document, *devices, *checks; /* with --json */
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
    loader_query *query = (loader_query *)clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD");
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

void findings_begin(void)
{
    start_ns = clock_ns();
    document = tool.json ? json_object() : NULL;
    add_fact(document, "clcc", PACKAGE_VERSION);
    add_fact(document, "loader",
             tool_printf("%s, %s layers", loader_version(),
                         loader_way_in(loader_path()) == WAY_AS_LAYER ? "with" : "without"));
    devices = document ? put_array(document, "devices") : NULL;
}

void findings_device(const struct device *device)
{
    const struct platform *platform = &all_platforms()->at[device->platform];
    json_t *object = devices ? append_object(devices) : NULL;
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

void findings_add(const char *check, enum finding finding, const char *text, const char *finish)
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

enum exit_status findings_end(void)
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
