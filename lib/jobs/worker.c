#include "jobs/worker.h"

const char *const work_manner_names[WORK_MANNER_COUNT] = {[WORK_QUEUED] = "queued",
                                                          [WORK_EARLY] = "early",
                                                          [WORK_GIVEN] = "given",
                                                          [WORK_AHEAD] = "ahead"};

enum process_end worker_start(const struct cache *cache, const struct vendor *vendor,
                              struct work_order order)
{
    struct arena arena = {0};
    struct buf variables = {0};
    struct process process;
    const struct digest_text key = digest_hex(order.key);
    const char *const arguments[] = {spawn_find_tool(&arena, cache),
                                     WORK_COMMAND,
                                     cache->dir,
                                     order.manner == WORK_ALL ? NULL : key.text,
                                     work_manner_names[order.manner],
                                     NULL};
    spawn_write_variables(&variables, cache);
    spawn_write_drivers_variables(&variables, vendor, VARIABLES_TO_PASS);
    /* A process that goes on in the background also pushes what it has stored. */
    if ((order.manner == WORK_ALL || order.manner == WORK_AHEAD) && remote_takes_pushes(cache))
        spawn_write_remote_variables(&variables, cache);
    const bool has_file = order.manner == WORK_GIVEN || order.manner == WORK_AHEAD;
    const bool started =
        arguments[0] && spawn_tool(&process, arguments, &variables, has_file ? order.file : -1);
    buf_free(&variables);
    arena_free(&arena);
    return started ? process_wait_at_most(&process, order.patience_ns) : PROCESS_FAILED;
}
