/* The flags that say what to build and for which devices, shared by the commands that take them,
 * and the plans that follow for a file. */
#ifndef CLCC_REQUEST_H
#define CLCC_REQUEST_H

#include "build/build.h"
#include "devices.h"
#include "tool.h"

/* For next_option. "-cl-mad-enable" arrives as -c, and "-Werror" as -W. */
#define REQUEST_LETTERS "d:I:D:U:c:W:wg"
#define REQUEST_OPTIONS                                                                            \
    {"device", required_argument, NULL, 'd'},                                                      \
        {"options", required_argument, NULL, OPTION_OPTIONS},                                      \
    {                                                                                              \
        "spec", required_argument, NULL, OPTION_SPEC                                               \
    }

#define REQUEST_HELP                                                                               \
    "  -d, --device DEVICE    PLATFORM.DEVICE from 'clcc devices', cpu, gpu, all, or part of a\n"  \
    "                         name; may be repeated (default: every device)\n"                     \
    "  -I DIR                 look for headers in DIR, after the file's own folder\n"              \
    "  -D NAME[=VALUE], -U NAME, -cl-..., -w, -Werror, -g\n"                                       \
    "                         passed to the compiler, in order\n"                                  \
    "  --options STRING       build options exactly as an application passes them\n"               \
    "  --spec ID=VALUE        a specialization constant of a SPIR-V file; may be repeated\n"

struct request {
    text_list devices;        /* the -d values */
    const char *options;      /* NULL when none were given */
    text_list constants;      /* the --spec values */
    bool link;                /* each file is compiled to an object */
    const char *link_options; /* NULL when none were given */
};

/* Takes one of the options above. False if it is none of them. */
bool request_take(struct request *request, int option, char **argv);

/* One file, planned for the chosen devices: a build for each platform. */
struct planned_file {
    const char *path;
    struct buf source;
    VEC(struct build *) builds;
};

/* The recipe for a file, whose text lives in `source`. False when it cannot be read. */
bool read_recipe(struct recipe *recipe, struct buf *source, const char *path,
                 const struct request *request, struct error *error);

/* For --link: one program from all the files, called by their names. */
bool plan_link(struct planned_file *file, char *const *paths, size_t count,
               const struct request *request, const device_choice *devices,
               struct header_table *headers, struct error *error);

/* False when the file cannot be read. `headers` may be NULL. */
bool plan_file(struct planned_file *file, const char *path, const struct request *request,
               const device_choice *devices, struct header_table *headers, struct error *error);

/* The same for a command's one file, which is never freed. Exits when it cannot be read. */
struct planned_file *plan_one_file(const char *path, const struct request *request,
                                   const device_choice *devices);

void planned_file_free(struct planned_file *file);

#endif
