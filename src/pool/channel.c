#include "pool/channel.h"

#include "base/cursor.h"
#include "os/file.h"
#include "os/process.h"
#include "os/tool/files.h"

enum {
    MAX_OUTPUT_SIZE = 16 * 1024 * 1024
};

bool channel_send(int fd, struct span message)
{
    struct buf size = {0};
    buf_add_number(&size, message.size, 8);
    bool sent = size.failed ? false : socket_send(fd, buf_span(&size));
    if (sent)
        sent = socket_send(fd, message);
    buf_free(&size);
    return sent;
}

static bool receive_exactly(int fd, uint64_t size, struct buf *into)
{
    buf_resize(into, 0);
    if (size > SIZE_MAX || !buf_reserve(into, (size_t)size))
        return false;
    while (into->size < size) {
        const size_t got = socket_receive(fd, into->data + into->size, (size_t)size - into->size);
        if (got == 0)
            return false;
        buf_resize(into, into->size + got);
    }
    return true;
}

bool channel_receive(int fd, struct buf *message)
{
    if (!receive_exactly(fd, 8, message))
        return false;
    const uint64_t size = cursor_number(&(struct cursor){.rest = buf_span(message)}, 8);
    return receive_exactly(fd, size, message);
}

void channel_take_output(int fd, struct buf *output)
{
    struct file_status status;
    buf_resize(output, 0);
    if (!file_status_fd(fd, &status) || status.stamp.size == 0)
        return;
    const size_t size =
        status.stamp.size < MAX_OUTPUT_SIZE ? (size_t)status.stamp.size : MAX_OUTPUT_SIZE;
    char *room = buf_reserve(output, size);
    const ptrdiff_t got = room ? file_read_at(fd, room, size, 0) : 0;
    buf_resize(output, got > 0 ? (size_t)got : 0);
    if (!file_clear(fd) || status.stamp.size > MAX_OUTPUT_SIZE)
        buf_add_text(output, "\n[clcc: the driver's output is cut here]\n");
}
