/* The flags that say what to build and for which devices, which several commands share. From them
 * and a file, this module plans the builds. */
#ifndef CLCC_BUILD_REQUEST_H
#define CLCC_BUILD_REQUEST_H

#include "build/targets.h"
#include "cli/arguments.h"
#include "flow/build.h"
#include "machine/devices.h"

/* The letters and names for next_option. A compiler's long flag has one hyphen, so "-cl-mad-enable"
 * arrives as the option -c with a value, and "-Werror" as -W. */
#define REQUEST_LETTERS "d:I:D:U:c::W::O::f::i::m::n::p::z::wg"
#define REQUEST_OPTIONS                                                                            \
    {"device", required_argument, NULL, 'd'}, {"target", required_argument, NULL, OPTION_TARGET},  \
        {"options", required_argument, NULL, OPTION_OPTIONS},                                      \
    {                                                                                              \
        "spec", required_argument, NULL, OPTION_SPEC                                               \
    }

#define DEVICES_HELP                                                                               \
    "  -d, --device DEVICE    PLATFORM.DEVICE from 'clcc devices', cpu, gpu, all, or part of a\n"  \
    "                         name; may be repeated (default: every device)\n"                     \
    "  --target NAME[,NAME]   a target from 'clcc targets', whose device need not be "             \
    "here\n"

#define COMPILER_HELP                                                                              \
    "  -I DIR                 look for headers in DIR, after the file's own folder\n"              \
    "  -D NAME[=VALUE], -U NAME, -cl-..., -w, -Werror, -g, -f..., -nv-..., -ze-...\n"              \
    "                         passed to the compiler, in order\n"                                  \
    "  -include HEADER        read this header before the file\n"                                  \
    "  -O0                    do not optimize; -O1 to -O3 mean the default\n"                      \
    "  --options STRING       build options exactly as an application passes them\n"               \
    "  --spec ID=VALUE        a specialization constant of a SPIR-V file; may be repeated\n"

/* For a command that chooses among stored builds. */
#define CHOICE_HELP                                                                                \
    "  -d, --device DEVICE, --target NAME\n"                                                       \
    "                         only for this device or architecture; may be repeated\n"             \
    "  -D NAME[=VALUE], -cl-..., --options STRING\n"                                               \
    "                         only a build that had these among its options\n"

#define REQUEST_HELP DEVICES_HELP COMPILER_HELP

/* The name of the file that the operand "-" stands for. */
#define STANDARD_INPUT_NAME "<stdin>"

struct request {
    text_list devices;        /* the -d values */
    possible_targets targets; /* the --target values */
    const char *options;      /* NULL when none were given */
    text_list constants;      /* the --spec values */
    text_list forced_headers; /* the -include values */
    const char *variant;      /* its values in a matrix, as in "TILE=8 T=float"; else NULL */
    size_t variant_index;
    bool link;                /* each file is compiled to an object */
    const char *link_options; /* NULL when none were given */
};

typedef VEC(struct request) request_list;

/* Takes one of the options above. False if it is none of them. */
bool request_take(struct request *request, int option, char **argv);

/* Appends build options as an application would pass them. */
void request_add_options(struct request *request, const char *options);

/* Whether it says anything of how to compile or link. */
bool request_has_options(const struct request *request);

/* Gives the devices of -d, and then the stand-ins of --target. Without either, it gives every
 * device. It exits if one cannot be had. */
device_choice request_devices(const struct request *request);

/* For a command that looks for stored builds: the -d values and the names of --target. */
const text_list *request_device_names(const struct request *request);

/* One file, planned for the chosen devices: a build for each platform and each stand-in. */
struct planned_file {
    const char *path;
    const struct request *request;
    struct buf source;
    VEC(struct build *) builds;
    size_t index; /* among the files of its part of a batch */
    void *owner;
};

/* Reads a file into `source`, and makes its recipe. It fails when the file cannot be read. */
bool read_recipe(struct recipe *recipe, struct buf *source, const char *path,
                 const struct request *request, struct error *error);

/* For --link: plans one program from all the files, and names it after them. */
bool plan_link(struct planned_file *file, const char *const *paths, size_t count,
               const struct request *request, const device_choice *devices,
               struct header_table *headers, struct error *error);

/* Plans the builds of one file. It fails when the file cannot be read. `headers` may be NULL. */
bool plan_file(struct planned_file *file, const char *path, const struct request *request,
               const device_choice *devices, struct header_table *headers, struct error *error);

/* The same for a command that takes one file. The result is never freed. It exits when the file
 * cannot be read. */
struct planned_file *plan_one_file(const char *path, const struct request *request,
                                   const device_choice *devices);

/* Its path, and its values if it is part of a matrix. */
const char *planned_file_label(const struct planned_file *file);

void planned_file_free(struct planned_file *file);

/* ---- --matrix ----
 *
 * A matrix is a list of macros, each with several values. It stands for a request for each
 * combination of them. */

struct axis {
    const char *name;
    text_list values;
};

typedef VEC(struct axis) axis_list;

/* Adds a `--matrix` value, as in "TILE=8,16". It exits at a mistake. */
void matrix_take(axis_list *axes, const char *axis);

/* The last axis varies fastest. Without any, the list has only the request itself. It exits at a
 * mistake. */
request_list matrix_expand(const struct request *request, const axis_list *axes);

#endif
