#include "backend/message.h"

#include <stddef.h>

#include "base/record.h"
#include "cli/tool.h"

/* Where a structure has pointers, which mean nothing to another process. Both lists end in 0. */
struct layout {
    size_t size;
    size_t texts[8];
    size_t buffers[12];
};

#define REQUEST(member) offsetof(struct step_request, member)
#define ENTRY(member) offsetof(struct entry_state, member)

static const struct layout request_layout = {sizeof(struct step_request),
                                             {REQUEST(device), REQUEST(target), REQUEST(directory),
                                              REQUEST(job), REQUEST(cache), REQUEST(local_sizes)},
                                             {REQUEST(recipe), REQUEST(inputs)}};

static const struct layout entry_layout = {
    sizeof(struct entry_state),
    .buffers = {ENTRY(product.binary), ENTRY(product.machine_code), ENTRY(product.kernels),
                ENTRY(product.local_sizes), ENTRY(product.log), ENTRY(product.output),
                ENTRY(product.told_options), ENTRY(product.assumes), ENTRY(wanted), ENTRY(target)}};

static const struct layout reply_layout = {.size = sizeof(struct step_reply)};

static void write_structure(struct buf *message, const struct layout *layout, const void *structure)
{
    const char *bytes = structure;
    record_add(message, "structure", (struct span){bytes, layout->size});
    for (const size_t *offset = layout->texts; *offset; offset++)
        record_add_text(message, "text", *(const char *const *)(bytes + *offset));
    for (const size_t *offset = layout->buffers; *offset; offset++) {
        const struct buf *buffer = (const struct buf *)(bytes + *offset);
        record_add(message, "buffer", buf_span(buffer));
        need_memory(!buffer->failed);
    }
    need_memory(!message->failed);
}

static struct span next_value(struct cursor *cursor)
{
    struct field field;
    if (!record_next(cursor, &field))
        die(EXIT_ENVIRONMENT, "a message between clcc's processes is cut short");
    return field.value;
}

static void read_structure(struct cursor *cursor, const struct layout *layout, void *structure)
{
    char *bytes = structure;
    const struct span raw = next_value(cursor);
    if (raw.size != layout->size)
        die(EXIT_ENVIRONMENT, "a message between clcc's processes has the wrong size");
    memcpy(bytes, raw.data, raw.size);
    for (const size_t *offset = layout->texts; *offset; offset++)
        *(const char **)(bytes + *offset) = next_value(cursor).data;
    for (const size_t *offset = layout->buffers; *offset; offset++) {
        struct buf *buffer = (struct buf *)(bytes + *offset);
        *buffer = (struct buf){0};
        buf_set(buffer, next_value(cursor));
        need_memory(!buffer->failed);
    }
}

void message_write_request(struct buf *message, const struct step_request *request,
                           const struct entry_state *entry)
{
    buf_resize(message, 0);
    write_structure(message, &request_layout, request);
    write_structure(message, &entry_layout, entry);
}

void message_read_request(struct span message, struct step_request *request,
                          struct entry_state *entry)
{
    struct cursor cursor = {.rest = message};
    read_structure(&cursor, &request_layout, request);
    read_structure(&cursor, &entry_layout, entry);
}

void message_write_reply(struct buf *message, const struct step_reply *reply,
                         const struct entry_state *entry)
{
    buf_resize(message, 0);
    write_structure(message, &reply_layout, reply);
    write_structure(message, &entry_layout, entry);
}

void message_read_reply(struct span message, struct step_reply *reply, struct entry_state *entry)
{
    struct cursor cursor = {.rest = message};
    read_structure(&cursor, &reply_layout, reply);
    read_structure(&cursor, &entry_layout, entry);
}

void step_request_free(struct step_request *request)
{
    buf_free(&request->recipe);
    buf_free(&request->inputs);
}

void entry_state_free(struct entry_state *entry)
{
    product_free(&entry->product);
    buf_free(&entry->wanted);
    buf_free(&entry->target);
}
