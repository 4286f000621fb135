/* The commands. Each has a file here that parses its options, calls the library, and prints. */
#ifndef CLCC_COMMANDS_COMMANDS_H
#define CLCC_COMMANDS_COMMANDS_H

#include "cli/arguments.h"

extern const struct command command_build, command_clear, command_config, command_devices,
    command_targets, command_doctor, command_env, command_extract, command_fetch, command_gc,
    command_keygen, command_push, command_key, command_log, command_ls, command_pack, command_run,
    command_unpack, command_show, command_stats, command_verify, command_warm, command_why,
    command_work, command_child;
extern const struct command command_check, command_rm;

#endif
