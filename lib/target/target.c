#include "target/target.h"

#include <stdlib.h>

#include "base/record.h"
#include "os/self.h"
#include "vendor/variables.h"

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
        if (variable_changes_code(vendor, variable) &&
            (with_options ||
             !span_matches(span_until(variable, '='), vendor->identity.option_variables)))
            VEC_PUSH(&arena, &found, variable);
    }
    if (found.count)
        qsort(found.at, found.count, sizeof *found.at, compare_texts);
    VEC_EACH(variable, &found)
        record_add_text(record, "variable", *variable);
    record->failed |= arena.failed;
    arena_free(&arena);
}

struct digest target_record_digest(struct span record)
{
    struct digest stated;
    return digest_parse(record_get(record, "digest"), &stated) ? stated : digest_of(record);
}

void target_record_to_store(struct buf *copy, struct span record, const struct vendor *vendor)
{
    struct arena arena = {0};
    struct cursor cursor = {.rest = record};
    for (struct field field; record_next(&cursor, &field);)
        record_add(copy, arena_copy(&arena, field.name),
                   span_is(field.name, "variable")
                       ? span_of(variable_to_store(&arena, vendor, field.value.data))
                       : field.value);
    if (!span_equal(buf_span(copy), record))
        record_set(copy, "digest", span_of(digest_hex(target_record_digest(record)).text));
    copy->failed |= arena.failed;
    arena_free(&arena);
}

bool target_from_record(struct target *target, struct span record, const struct vendor *vendor)
{
    *target = (struct target){.vendor = vendor,
                              .digest = target_record_digest(record),
                              .architecture = "",
                              .driver_path = ""};
    target_record_to_store(&target->fields, record, vendor);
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
