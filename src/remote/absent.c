/* What stands in for the remote after --disable-remote. */
#include "remote/remote.h"

#define ABSENT "this clcc was configured with --disable-remote"

void remote_fetch(const struct remote_batch *task)
{
    for (size_t i = 0; i < task->count; i++)
        task->report(&(struct remote_report){task->keys[i], REMOTE_FAILED, ABSENT, 0}, task->data);
}

void remote_push(const struct remote_batch *task)
{
    remote_fetch(task);
}

void remote_review(void (*warn)(const char *finding, const char *cure))
{
    (void)warn;
}

bool remote_make_keys(struct key_texts *texts, struct error *error)
{
    (void)texts;
    return fail(error, FAULT_ABSENT, ABSENT);
}
