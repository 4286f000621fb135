#include <stdlib.h>

#include "backend/registry.h"
#include "base/path.h"
#include "cli/environment.h"
#include "cli/print.h"
#include "cli/tool.h"
#include "doctor/doctor.h"
#include "machine/layer_setup.h"
#include "machine/loader.h"
#include "opencl/variables.h"
#include "os/tool/library.h"

#define INSTALL_A_DRIVER                                                                           \
    "install your device's OpenCL driver, or PoCL for the CPU (Debian: pocl-opencl-icd)"

static void check_loader(void)
{
    const char *path = loader_path();
    struct error error;
    const enum way_in way = loader_way_in(path);
    const char *other = way == WAY_NONE ? find_loader_with_layers(&error) : NULL;
    if (way == WAY_AS_LAYER)
        checkup_check(VERDICT_OK, "loader", tool_printf("%s supports layers", path), NULL);
    else if (way == WAY_AS_DRIVER)
        checkup_check(VERDICT_OK, "loader",
                      tool_printf("%s has no layers, and loads clcc's as a driver", path), NULL);
    else if (other)
        checkup_check(
            VERDICT_OK, "loader",
            tool_printf("%s does not support layers; 'clcc run' will use %s", path, other), NULL);
    else
        checkup_check(VERDICT_WARNING, "loader",
                      tool_printf("%s does not support layers, so 'clcc run' caches nothing", path),
                      error.text);

    const char *layer = find_layer();
    if (layer && library_open(layer, BIND_NOW, &error))
        checkup_check(VERDICT_OK, "layer", tool_printf("%s loads", layer), NULL);
    else
        checkup_check(VERDICT_FAILED, "layer",
                      layer ? error.text : "libclcc-layer.so was not found", "reinstall clcc");
}

/* Loaders pass over a driver that does not load, and say nothing. */
static void check_icd_file(const char *path)
{
    struct buf content = {0};
    struct error error;
    const bool readable = file_read(path, 4096, &content, &error);
    const char *library = arena_copy(&tool.arena, span_trim(buf_span(&content)));
    buf_free(&content);
    if (!readable || !*library)
        checkup_check(VERDICT_FAILED, "driver",
                      readable ? tool_printf("%s is empty", path) : error.text,
                      "reinstall that driver, or delete the file");
    else if (!library_open(library, BIND_WHEN_USED, &error))
        checkup_check(VERDICT_FAILED, "driver",
                      tool_printf("%s names a library that does not load: %s", path, error.text),
                      "reinstall that driver, or delete the file");
}

/* An image may list drivers for hardware that this machine lacks. */
static void check_listed_drivers(void)
{
    struct span list = span_of(environment_get(environment_saved(), DRIVERS_VARIABLE));
    struct error error;
    for (struct span item; span_split(&list, ':', &item);)
        if (item.size && !library_open(arena_copy(&tool.arena, item), BIND_WHEN_USED, &error))
            checkup_check(
                VERDICT_WARNING, "driver",
                tool_printf(DRIVERS_VARIABLE " names a library that does not load: %s", error.text),
                "install that driver, or take it out of the variable");
}

static const char *cure_for_no_platform(const char *chosen, bool has_files)
{
    if (!chosen)
        return INSTALL_A_DRIVER;
    /* CUDA's loader joins the folder and a file's name as they are. */
    if (has_files && !span_ends(span_of(chosen), "/") &&
        loader_way_in(loader_path()) == WAY_AS_DRIVER)
        return "end " VENDORS_VARIABLE " with a slash, which this loader needs";
    return "unset " VENDORS_VARIABLE ", or " INSTALL_A_DRIVER;
}

static void check_icd_files(void)
{
    const char *chosen = settings_variable(VENDORS_VARIABLE);
    const char *folder = chosen ? chosen : settings_variable("OPENCL_VENDOR_PATH");
    if (chosen && file_kind(chosen) != FILE_FOLDER && all_platforms()->count)
        return; /* ocl-icd also takes a file's or a library's name there */
    folder = folder ? folder : VENDORS_FOLDER;

    name_list files = {0};
    size_t found = 0;
    folder_list(folder, &tool.arena, &files);
    name_list_sort(&files);
    VEC_EACH(file, &files) {
        if (span_ends(span_of(*file), ".icd")) {
            check_icd_file(path_join(&tool.arena, folder, span_of(*file)));
            found++;
        }
    }
    if (all_platforms()->count == 0)
        checkup_check(VERDICT_FAILED, "driver",
                      found ? "no driver offers a platform"
                            : tool_printf("no ICD is installed: %s has no .icd file", folder),
                      cure_for_no_platform(chosen, found > 0));
}

static struct diagnosis diagnose(const struct platform *platform)
{
    struct diagnosis diagnosis;
    for (const struct backend *const *backend = all_backends; *backend; backend++)
        if ((*backend)->diagnose && (*backend)->diagnose(platform, &diagnosis))
            return diagnosis;
    return (struct diagnosis){
        "",
        "if this machine has such hardware, check its kernel driver and your access "
        "to it (groups video and render)",
        false};
}

static void check_platform(const struct platform *platform, bool others_have_devices)
{
    if (platform->devices.count) {
        checkup_check(VERDICT_OK, "driver",
                      tool_printf("%s has %s", platform->name,
                                  plural(platform->devices.count, "device", "devices")),
                      NULL);
        return;
    }
    const struct diagnosis diagnosis = diagnose(platform);
    checkup_check(others_have_devices && !diagnosis.is_fatal ? VERDICT_WARNING : VERDICT_FAILED,
                  "driver", tool_printf("%s has no device%s", platform->name, diagnosis.finding),
                  diagnosis.cure);
}

void check_drivers(void)
{
    check_loader();
    if (loader_way_in(loader_path()) == WAY_AS_DRIVER)
        check_listed_drivers();
    check_icd_files();
    bool any = false;
    VEC_EACH(platform, all_platforms())
        any |= platform->devices.count > 0;
    VEC_EACH(platform, all_platforms())
        check_platform(platform, any);
}
