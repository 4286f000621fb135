/* Asking the kernel's driver of a graphics card, for what an OpenCL driver does not tell. */
#ifndef CLCC_OS_GRAPHICS_CARD_H
#define CLCC_OS_GRAPHICS_CARD_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MAX_GRAPHICS_CARDS = 64
};

/* Opens the card with this index, if there is one and the kernel driver of this name runs it.
 * Otherwise it gives -1. Close it with file_close. */
int graphics_card_open(int index, const char *kernel_driver);

/* Makes the request that the kernel driver knows by this number. It may change the argument. */
bool graphics_card_ask(int fd, unsigned request, void *argument, size_t size);

#endif
