#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/environment.h"
#include "commands/commands.h"
#include "os/file.h"
#include "os/process.h"
#include "os/tool/terminal.h"

static const struct command *const commands[] = {
    &command_build,   &command_check,   &command_run,     &command_env,    &command_warm,
    &command_devices, &command_targets, &command_log,     &command_why,    &command_show,
    &command_ls,      &command_key,     &command_extract, &command_pack,   &command_unpack,
    &command_push,    &command_keygen,  &command_stats,   &command_verify, &command_gc,
    &command_rm,      &command_clear,   &command_config,  &command_doctor, &command_work,
    &command_child,   &command_fetch,
};

static bool is_available(const struct command *command)
{
    static const struct command *const starting_processes[] = {
        &command_build,  &command_check,   &command_run,   &command_env,
        &command_warm,   &command_targets, &command_push,  &command_keygen,
        &command_doctor, &command_work,    &command_child, &command_fetch};
    for (size_t i = 0; i < COUNT_OF(starting_processes); i++)
        if (command == starting_processes[i])
            return PROCESSES_CAN_START;
    return true;
}

static enum exit_status run_command(const struct command *command, int argc, char **argv)
{
    tool.command = command;
    if (!is_available(command))
        die(EXIT_ENVIRONMENT, "'clcc %s' is available only on Linux", command->name);
    return command->run(argc, argv);
}

static void print_help(FILE *stream)
{
    fputs("usage: clcc COMMAND [OPTION]... [ARGUMENT]...\n"
          "       clcc [OPTION]... FILE.cl...      short for 'clcc build'\n"
          "\n"
          "Compiles OpenCL programs once per device, and keeps the binaries in a cache.\n"
          "\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->summary && is_available(commands[i]))
            fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs(
        "\n"
        "Every command takes --help, --json and --cache-dir DIR.\n"
        "Exit status: 0 done, 1 a build or check failed, 2 wrong usage, 3 no device or no cache.\n",
        stream);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

/* Common options may come before the command. */
static int command_position(int argc, char **argv)
{
    int i = 1;
    while (i < argc &&
           span_matches(span_of(argv[i]), (const char *const[]){"--json", "--cache-dir*", NULL}))
        i += strcmp(argv[i], "--cache-dir") == 0 ? 2 : 1;
    return i;
}

static enum exit_status dispatch(int argc, char **argv)
{
    const int position = command_position(argc, argv);
    if (position >= argc) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    char *word = argv[position];
    if (strcmp(word, "--version") == 0) {
        puts("clcc " PACKAGE_VERSION);
        return EXIT_DONE;
    }
    if (span_matches(span_of(word), (const char *const[]){"help", "--help", "-h", NULL})) {
        const struct command *topic = position + 1 < argc ? find_command(argv[position + 1]) : NULL;
        if (topic)
            fputs(topic->help, stdout);
        else
            print_help(stdout);
        return EXIT_DONE;
    }

    const struct command *command = find_command(word);
    if (command) {
        memmove(argv + 2, argv + 1, (size_t)(position - 1) * sizeof *argv);
        argv[1] = word;
        return run_command(command, argc - 1, argv + 1);
    }
    if (word[0] != '-' && word[0] != '@' && !span_has_any(span_of(word), "./") &&
        !file_exists(word))
        die_usage("unknown command '%s'", word);
    return run_command(&command_build, argc, argv);
}

int main(int argc, char **argv)
{
    start_in_utf8(&argc, &argv);
    environment_save();
    const enum exit_status status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        die(EXIT_ENVIRONMENT, "cannot write the output: %s", strerror(errno));
    return (int)status;
}
