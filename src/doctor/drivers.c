#include "doctor/doctor.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "devices.h"
#include "layer_setup.h"
#include "loader.h"
#include "print.h"
#include "tool.h"

#define INSTALL_A_DRIVER                                                                           \
    "install your device's OpenCL driver, or PoCL for the CPU (Debian: pocl-opencl-icd)"

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void check_loader(void)
{
    const char *path = loader_path();
    struct error error;
    const char *other = loader_has_layers(path) ? path : find_loader_with_layers(&error);
    if (other == path)
        report_check(VERDICT_OK, "loader", tool_printf("%s supports layers", path), NULL);
    else if (other)
        report_check(VERDICT_OK, "loader",
                     tool_printf("%s does not support layers; 'clcc run' will use %s", path, other),
                     NULL);
    else
        report_check(VERDICT_WARNING, "loader",
                     tool_printf("%s does not support layers, so 'clcc run' caches nothing", path),
                     error.text);

    const char *layer = find_layer();
    if (layer && dlopen(layer, RTLD_NOW | RTLD_LOCAL))
        report_check(VERDICT_OK, "layer", tool_printf("%s loads", layer), NULL);
    else
        report_check(VERDICT_FAILED, "layer", layer ? dlerror() : "libclcc-layer.so was not found",
                     "reinstall clcc");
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
        report_check(VERDICT_FAILED, "driver",
                     readable ? tool_printf("%s is empty", path) : error.text,
                     "reinstall that driver, or delete the file");
    else if (!dlopen(library, RTLD_LAZY | RTLD_LOCAL))
        report_check(VERDICT_FAILED, "driver",
                     tool_printf("%s names a library that does not load: %s", path, dlerror()),
                     "reinstall that driver, or delete the file");
}

static void check_icd_files(void)
{
    const char *chosen = variable("OCL_ICD_VENDORS");
    const char *folder = chosen ? chosen : variable("OPENCL_VENDOR_PATH");
    struct stat status;
    if (chosen && !(stat(chosen, &status) == 0 && S_ISDIR(status.st_mode)) &&
        all_platforms()->count)
        return; /* ocl-icd also takes a file's or a library's name there */
    folder = folder ? folder : "/etc/OpenCL/vendors";

    struct dirent **files = NULL;
    const int count = scandir(folder, &files, NULL, alphasort);
    size_t found = 0;
    for (int i = 0; i < count; i++) {
        if (span_ends(span_of(files[i]->d_name), ".icd")) {
            check_icd_file(path_join(&tool.arena, folder, span_of(files[i]->d_name)));
            found++;
        }
        free(files[i]);
    }
    free(files);
    if (all_platforms()->count == 0)
        report_check(VERDICT_FAILED, "driver",
                     found ? "no driver offers a platform"
                           : tool_printf("no ICD is installed: %s has no .icd file", folder),
                     chosen ? "unset OCL_ICD_VENDORS, or " INSTALL_A_DRIVER : INSTALL_A_DRIVER);
}

/* Where PoCL keeps its files, without which it offers no device. */
static const char *pocl_cache(void)
{
    if (variable("POCL_CACHE_DIR"))
        return variable("POCL_CACHE_DIR");
    if (variable("XDG_CACHE_HOME"))
        return tool_printf("%s/pocl/kcache", variable("XDG_CACHE_HOME"));
    return variable("HOME") ? tool_printf("%s/.cache/pocl/kcache", variable("HOME"))
                            : "/tmp/pocl/kcache";
}

static void check_platform(const struct platform *platform, bool others_have_devices)
{
    const enum verdict verdict = others_have_devices ? VERDICT_WARNING : VERDICT_FAILED;
    const char *none = tool_printf("%s has no device", platform->name);
    const bool is_pocl = strstr(platform->version, "PoCL") != NULL;
    if (platform->devices.count)
        report_check(VERDICT_OK, "driver",
                     tool_printf("%s has %s", platform->name,
                                 plural(platform->devices.count, "device", "devices")),
                     NULL);
    else if (is_pocl && access(pocl_cache(), W_OK | X_OK) != 0)
        report_check(VERDICT_FAILED, "driver",
                     tool_printf("%s: its cache, %s, is not writable", none, pocl_cache()),
                     "set POCL_CACHE_DIR to a folder that is");
    else if (is_pocl && variable("POCL_DEVICES"))
        report_check(verdict, "driver",
                     tool_printf("%s with POCL_DEVICES=%s", none, variable("POCL_DEVICES")),
                     "unset POCL_DEVICES");
    else if (strcmp(platform->name, "rusticl") == 0 && !variable("RUSTICL_ENABLE"))
        report_check(verdict, "driver", tool_printf("%s: RUSTICL_ENABLE is not set", none),
                     "set RUSTICL_ENABLE=llvmpipe for the CPU, or to your GPU's Mesa driver (iris, "
                     "radeonsi)");
    else
        report_check(verdict, "driver", none,
                     "if this machine has such hardware, check its kernel driver and your access "
                     "to it (groups video and render)");
}

void check_drivers(void)
{
    check_loader();
    check_icd_files();
    bool any = false;
    VEC_EACH(platform, all_platforms())
        any |= platform->devices.count > 0;
    VEC_EACH(platform, all_platforms())
        check_platform(platform, any);
}
