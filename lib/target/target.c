#include "target/target.h"

#include <stdlib.h>

#include "base/record.h"
#include "os/self.h"

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void target_write_variables(struct buf *record, const struct vendor *vendor, bool with_options)
{
    struct arena arena = {0};
    VEC(const char *) found = {0};
    for (size_t i = 0; driver_variable_at(i); i++) {
        const char *variable = driver_variable_at(i);
        const struct span name = span_until(variable, '=');
        const bool wanted = span_matches(name, vendor->option_variables)
                                ? with_options
                                : span_matches(name, vendor->code_variables) &&
                                      !span_matches(name, vendor->harmless_variables);
        if (wanted)
            VEC_PUSH(&arena, &found, variable);
    }
    if (found.count)
        qsort(found.at, found.count, sizeof *found.at, compare_texts);
    VEC_EACH(variable, &found)
        record_add_text(record, "variable", *variable);
    record->failed |= arena.failed;
    arena_free(&arena);
}

bool target_from_record(struct target *target, struct span record, const struct vendor *vendor)
{
    *target = (struct target){
        .vendor = vendor, .digest = digest_of(record), .architecture = "", .driver_path = ""};
    buf_set(&target->fields, record);
    target_write_variables(&target->environment, vendor, true);
    const struct span fields = buf_span(&target->fields);
    target->platform_name = record_text(fields, "platform");
    target->aim = record_text(fields, "architecture");
    target->device_name = *target->aim ? target->aim : record_text(fields, "device");
    target->driver_version = record_text(fields, "driver");
    target->has_variables = record_get(fields, "variable").size > 0;
    return !target->fields.failed && !target->environment.failed;
}

struct digest target_driver_build(struct span record)
{
    struct digest all = digest_of(record_get(record, "platform-version"));
    struct cursor cursor = {.rest = record};
    for (struct span library; record_next_named(&cursor, "library", &library);) {
        const struct digest pair[] = {all, digest_of(library)};
        all = digest_of((struct span){(const char *)pair, sizeof pair});
    }
    return all;
}

void target_free(struct target *target)
{
    buf_free(&target->fields);
    buf_free(&target->environment);
}

bool target_is_certain(const struct target *target, struct cause *cause)
{
    if (target->unidentified)
        return because(cause, REASON_UNKNOWN_DRIVER, "the driver cannot be identified: %s",
                       target->unidentified);

    struct buf now = {0};
    target_write_variables(&now, target->vendor, true);
    bool certain = true;
    if (now.failed)
        certain = because_memory(cause);
    else if (!span_equal(buf_span(&now), buf_span(&target->environment)))
        certain =
            because(cause, REASON_ENVIRONMENT_CHANGED,
                    "the driver's environment variables changed while the application was running");
    buf_free(&now);
    return certain;
}
