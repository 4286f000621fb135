#include "store/meta.h"

#include "base/record.h"

#define MEMBER(name, member)                                                                       \
    {                                                                                              \
        {name, sizeof(name) - 1}, offsetof(struct meta, member)                                    \
    }

struct member {
    struct span name;
    size_t offset;
};

static const struct member text_members[] = {
    MEMBER("name", name),
    MEMBER("directory", directory),
    MEMBER("options", options),
    MEMBER("application", application),
    MEMBER("door", door),
    MEMBER("source", source),
    MEMBER("target", target),
    MEMBER("vendor", vendor),
    MEMBER("platform", platform),
    MEMBER("device", device),
    MEMBER("driver", driver),
    MEMBER("local-sizes", local_sizes),
    MEMBER("reason", reason),
    MEMBER("detail", detail),
    MEMBER("step", step),
    MEMBER("inputs", inputs),
    MEMBER("finish-note", finish_note),
    MEMBER("remote", remote),
    MEMBER("signer", signer),
    MEMBER("architecture", architecture),
    MEMBER("assumes", assumes),
    MEMBER("portable", portable),
    MEMBER("stand-in", stand_in),
};

static const struct member numbers[] = {
    MEMBER("created-ns", created_ns), MEMBER("compile-ns", compile_ns),
    MEMBER("finish-ns", finish_ns),   MEMBER("kernels", kernels),
    MEMBER("error", error),           MEMBER("revision", revision),
};

void meta_encode(const struct meta *meta, struct buf *record)
{
    for (size_t i = 0; i < COUNT_OF(text_members); i++) {
        const char *text = NULL;
        memcpy(&text, (const char *)meta + text_members[i].offset, sizeof text);
        if (text && *text)
            record_add_text(record, text_members[i].name.data, text);
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint64_t number = 0;
        memcpy(&number, (const char *)meta + numbers[i].offset, sizeof number);
        if (number)
            record_add_number(record, numbers[i].name.data, number);
    }
}

bool meta_decode(struct span record, struct meta *meta)
{
    const char *const empty = "";
    *meta = (struct meta){0};
    for (size_t i = 0; i < COUNT_OF(text_members); i++)
        memcpy((char *)meta + text_members[i].offset, &empty, sizeof(const char *));

    struct cursor cursor = {.rest = record};
    for (struct field field; record_next(&cursor, &field);) {
        uint64_t number = 0;
        for (size_t i = 0; i < COUNT_OF(text_members); i++)
            if (span_equal(field.name, text_members[i].name))
                memcpy((char *)meta + text_members[i].offset, &field.value.data,
                       sizeof field.value.data);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            if (span_equal(field.name, numbers[i].name) && parse_number(field.value, &number))
                memcpy((char *)meta + numbers[i].offset, &number, sizeof number);
    }
    return !cursor.failed;
}

bool entry_describe(const struct entry *entry, struct buf *record, struct meta *meta,
                    struct error *error)
{
    return entry_read(entry, SECTION_META, record, error) &&
           ((record->size && meta_decode(buf_span(record), meta)) ||
            fail(error, FAULT_CORRUPT, "%s is damaged: it has no readable description",
                 entry->path));
}
