#include "flow/result.h"

#include <stdarg.h>
#include <stdio.h>

struct cause cause_of(enum reason reason, const char *format, ...)
{
    struct cause cause = {.reason = reason};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    return cause;
}

void result_reported(struct result *result, enum outcome outcome, struct cause cause)
{
    result->outcome = outcome;
    result->cause = cause;
    result->error = CL_SUCCESS;
}

void result_hit(struct result *result)
{
    result_reported(result, OUTCOME_HIT,
                    (struct cause){.reason = result->search.fetched ? REASON_REMOTE : REASON_NONE});
}

void result_miss(struct result *result, struct cause cause)
{
    result_reported(result, OUTCOME_MISS, cause);
}

void result_uncached(struct result *result, struct cause cause)
{
    result_reported(result, OUTCOME_UNCACHED, cause);
}

void result_failed(struct result *result, cl_int error, struct cause cause)
{
    result_reported(result, OUTCOME_FAILED, cause);
    result->error = error;
}

void product_free_code(struct product *product)
{
    buf_free(&product->binary);
    buf_free(&product->machine_code);
}

void product_free(struct product *product)
{
    product_free_code(product);
    buf_free(&product->kernels);
    buf_free(&product->local_sizes);
    buf_free(&product->log);
    buf_free(&product->output);
    buf_free(&product->told_options);
    buf_free(&product->assumes);
}

void result_free(struct result *result)
{
    buf_free(&result->key_fields);
    product_free(&result->product);
}
