#include "worker/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

enum {
    MAX_OUTPUT_SIZE = 16 * 1024 * 1024
};

static bool send_all(int fd, struct span bytes)
{
    while (bytes.size) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(fd, bytes.data, bytes.size, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        bytes = span_after(bytes, (size_t)sent);
    }
    return true;
}

bool channel_send(int fd, struct span message)
{
    struct buf size = {0};
    buf_add_number(&size, message.size, 8);
    const bool sent = !size.failed && send_all(fd, buf_span(&size)) && send_all(fd, message);
    buf_free(&size);
    return sent;
}

static bool receive_exactly(int fd, uint64_t size, struct buf *into)
{
    buf_resize(into, 0);
    if (size > SIZE_MAX || !buf_reserve(into, (size_t)size))
        return false;
    while (into->size < size) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(recv(fd, into->data + into->size, (size_t)size - into->size, 0));
        if (got <= 0)
            return false;
        buf_resize(into, into->size + (size_t)got);
    }
    return true;
}

bool channel_receive(int fd, struct buf *message)
{
    return receive_exactly(fd, 8, message) &&
           receive_exactly(fd, cursor_number(&(struct cursor){.rest = buf_span(message)}, 8),
                           message);
}

void channel_take_output(int fd, struct buf *output)
{
    struct stat status;
    buf_resize(output, 0);
    if (fstat(fd, &status) != 0 || status.st_size == 0)
        return;
    const size_t size = status.st_size < MAX_OUTPUT_SIZE ? (size_t)status.st_size : MAX_OUTPUT_SIZE;
    char *room = buf_reserve(output, size);
    const ssize_t got = room ? file_read_at(fd, room, size, 0) : 0;
    buf_resize(output, got > 0 ? (size_t)got : 0);
    if (ftruncate(fd, 0) != 0 || status.st_size > MAX_OUTPUT_SIZE)
        buf_add_text(output, "\n[clcc: the driver's output is cut here]\n");
}
