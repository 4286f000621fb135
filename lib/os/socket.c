#include "os/socket.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/retry.h"

bool socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

bool socket_send(int fd, struct span bytes)
{
    while (bytes.size) {
        const ssize_t sent = UNINTERRUPTED(send(fd, bytes.data, bytes.size, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        bytes = span_after(bytes, (size_t)sent);
    }
    return true;
}

bool socket_send_at_once(int fd, struct span bytes)
{
    return send(fd, bytes.data, bytes.size, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)bytes.size;
}

size_t socket_receive(int fd, char *into, size_t size)
{
    const ssize_t got = UNINTERRUPTED(recv(fd, into, size, 0));
    return got > 0 ? (size_t)got : 0;
}

bool socket_await(int fd, uint64_t patience_ms)
{
    const uint64_t start_ns = clock_ns();
    for (uint64_t waited = 0; waited < patience_ms; waited = (clock_ns() - start_ns) / NS_PER_MS) {
        const uint64_t left = patience_ms - waited;
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, left < INT_MAX ? (int)left : INT_MAX) > 0)
            return true;
    }
    return false;
}

bool socket_await_any(struct socket_watch *watches, size_t count, int patience_ms)
{
    struct pollfd waiting[count + 1]; /* an array may not be empty */
    for (size_t i = 0; i < count; i++)
        waiting[i] = (struct pollfd){.fd = watches[i].fd, .events = POLLIN};
    const int result = poll(waiting, count, patience_ms);
    for (size_t i = 0; i < count; i++)
        watches[i].is_ready = waiting[i].revents != 0;
    return result >= 0 || errno == EINTR;
}

void socket_stop_sending(int fd)
{
    shutdown(fd, SHUT_WR);
}

void socket_hang_up(int fd)
{
    shutdown(fd, SHUT_RDWR);
}
