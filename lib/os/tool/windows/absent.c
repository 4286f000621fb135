/* What only the commands that start processes use, and those are refused on Windows. Each of these
 * fails in the way that its callers expect. */

#include <errno.h>
#include <stdlib.h>

#include "os/tool/background.h"
#include "os/tool/files.h"
#include "os/tool/library.h"
#include "os/tool/memory.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool refuse_on_windows(void)
{
    errno = ENOSYS;
    return false;
}

// clang-format off
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)
void background_leave_application(void) {}
bool background_become_child(int channel) { return refuse_on_windows(); }
bool background_detach(void) { return refuse_on_windows(); }
void background_lower_priority(void) {}
uint64_t background_time_used_ns(void) { return 0; }
void background_end_after(unsigned seconds) {}
void background_adopt_orphans(void) {}
void background_await_orphans(unsigned patience_ms) {}
bool copy_run(bool (*work)(void *data), void *data, struct command_end *end) { return refuse_on_windows(); }

bool file_create_durable(const char *path, unsigned mode, struct span bytes, struct error *error) { return refuse_on_windows() || fail_errno(error, "create", path); }
int file_for_output(void) { return refuse_on_windows() - 1; }
bool file_clear(int fd) { return refuse_on_windows(); }
int64_t file_position(int fd) { return -1; }
void file_set_position(int fd, int64_t position) {}
bool tree_find(const char *path, bool (*accept)(const char *file, void *data), void *data) { return false; }

bool library_loads(const char *path) { return false; }
void library_write_empty(struct buf *out, const char *symbol) {}
name_list library_search_folders(struct arena *arena) { return (name_list){0}; }

uint64_t memory_free(void) { return UINT64_MAX; }
uint64_t memory_of_process(int id) { return 0; }

void signals_defer_stop(void) {}
void signals_allow_stop(void) {}
int signals_deferred(void) { return 0; }
bool signal_is_stop(int number) { return false; }
bool signal_is_kill(int number) { return false; }
const char *signal_description(int number) { return "a signal"; }
void signal_end_process(int number) { _Exit(128 + number); }
void command_exec(char **command) { refuse_on_windows(); }
bool command_supervise(void (*become)(char **command), char **command, struct command_end *end) { return refuse_on_windows(); }
bool command_start(struct process *process, char **command, char **variables, int output) { return refuse_on_windows(); }
struct tied_end command_run_tied(const struct process_setup *setup, uint64_t timeout_ns) { return (struct tied_end){PROCESS_FAILED, .error = ENOSYS}; }
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
// clang-format on
