#include "worker/message.h"

#include "base/record.h"

void message_write_result(struct buf *message, const struct result *result)
{
    record_add_text(message, "key", digest_hex(result->key).text);
    record_add_number(message, "outcome", result->outcome);
    record_add_number(message, "reason", result->cause.reason);
    record_add_text(message, "detail", result->cause.text);
    record_add_number(message, "replace", result->replace);
    record_add_number(message, "compile-ns", result->compile_ns);
    record_add_number(message, "finish-ns", result->finish_ns);
    record_add(message, "log", buf_span(&result->log));
    record_add(message, "output", buf_span(&result->output));
    record_add(message, "kernels", buf_span(&result->kernels));
    record_add(message, "local-sizes", buf_span(&result->local_sizes));
}

void message_read_result(struct span message, struct result *result)
{
    digest_parse(record_get(message, "key"), &result->key);
    result->outcome = (enum outcome)(record_number(message, "outcome") % OUTCOME_COUNT);
    because(&result->cause, (enum reason)(record_number(message, "reason") % REASON_COUNT), "%s",
            record_text(message, "detail"));
    result->replace = record_number(message, "replace") != 0;
    result->compile_ns = record_number(message, "compile-ns");
    result->finish_ns = record_number(message, "finish-ns");
    buf_set(&result->log, record_get(message, "log"));
    buf_set(&result->output, record_get(message, "output"));
    buf_set(&result->kernels, record_get(message, "kernels"));
    buf_set(&result->local_sizes, record_get(message, "local-sizes"));
}
