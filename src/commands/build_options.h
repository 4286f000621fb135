/* The command line of `clcc build`. */
#ifndef CLCC_COMMANDS_BUILD_OPTIONS_H
#define CLCC_COMMANDS_BUILD_OPTIONS_H

#include "commands/build_from.h"
#include "inspect/emit.h"
#include "pack/from_build.h"
#include "project/project.h"

struct build_command {
    struct request request; /* without the matrix */
    request_list requests;  /* one for each of its combinations */
    const char *project;    /* the value of --project */
    struct batch_options batch;
    struct build_output output;
    struct from_options from;
    struct plain_files plain;
    char *const *files;
    size_t file_count;
    uint64_t largest_group; /* of the local sizes asked for */
    uint64_t most_spills;
    const char *compile_commands;
    text_list kernels; /* the --kernel values */
    bool limits_spills;
    bool shows_resources;
    bool checks_syntax;
    bool quiet;
    bool verbose;
};

extern const char build_help[];

/* Fills in a zeroed command, except for the batch's parts and devices. It exits at a mistake. */
void build_command_parse(struct build_command *command, int argc, char **argv);

#endif
