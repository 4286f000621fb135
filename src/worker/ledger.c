#include "worker/ledger.h"

#include "base/record.h"
#include "cli/tool.h"
#include "cli/tool_cache.h"
#include "jobs/queue.h"
#include "os/clock.h"
#include "os/lock.h"

enum {
    MAX_LEDGER_SIZE = 4096
};

static const char *ledger_path(void)
{
    return tool_printf("%s/" STORE_FOLDER "/worker", tool_cache_dir());
}

struct ledger ledger_read(void)
{
    struct buf file = {0};
    file_read(ledger_path(), MAX_LEDGER_SIZE, &file, NULL);
    const struct span record = buf_span(&file);
    const struct ledger ledger = {record_number(record, "processor-ns"),
                                  record_number(record, "done"),
                                  record_number(record, "discarded")};
    buf_free(&file);
    return ledger;
}

void ledger_add(int lock, struct ledger more)
{
    struct buf record = {0};
    lock_await(lock, JOBS_LEDGER_LOCK, NS_PER_SECOND);
    const struct ledger before = ledger_read();
    record_add_number(&record, "processor-ns", before.processor_ns + more.processor_ns);
    record_add_number(&record, "done", before.done + more.done);
    record_add_number(&record, "discarded", before.discarded + more.discarded);
    if (!record.failed)
        file_publish(ledger_path(), buf_span(&record), PUBLISH_REPLACE, NULL);
    lock_release(lock, JOBS_LEDGER_LOCK);
    buf_free(&record);
}

bool ledger_clear(struct error *error)
{
    return store_remove(ledger_path(), error);
}
