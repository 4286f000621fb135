#include "os/graphics_card.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "os/retry.h"

enum {
    FIRST_RENDER_NODE = 128,
    GET_VERSION = 0x00
};

struct version_request {
    int numbers[3];
    struct {
        size_t size;
        char *text;
    } name, date, description;
};

int graphics_card_open(int index, const char *kernel_driver)
{
    char path[32];
    char name[16] = "";
    struct version_request request = {.name = {sizeof name - 1, name}};
    snprintf(path, sizeof path, "/dev/dri/renderD%d", FIRST_RENDER_NODE + index);
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return -1;
    const bool answered = graphics_card_ask(fd, GET_VERSION, &request, sizeof request);
    if (answered && strcmp(name, kernel_driver) == 0)
        return fd;
    close(fd);
    return -1;
}

bool graphics_card_ask(int fd, unsigned request, void *argument, size_t size)
{
    const uint32_t number = (uint32_t)_IOC(_IOC_READ | _IOC_WRITE, 'd', request, size);
#ifdef __GLIBC__
    return UNINTERRUPTED(ioctl(fd, number, argument)) == 0;
#else
    return UNINTERRUPTED(ioctl(fd, (int)number, argument)) == 0; /* as POSIX has it */
#endif
}
