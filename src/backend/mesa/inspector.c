/* Rusticl's binary is a header and SPIR-V. Its machine code is made at each load. */

#include "backend/inspector.h"
#include "base/cursor.h"

/* Later releases put a magic word before the header, and the device's name after it. */
static struct span intermediate(struct span binary)
{
    const bool has_name = span_starts(binary, "rusticl");
    struct cursor cursor = {.rest = binary};
    cursor_bytes(&cursor, has_name ? 12 : 4);
    const uint64_t name_size = has_name ? cursor_number(&cursor, 4) : 0;
    const uint64_t size = cursor_number(&cursor, 4);
    cursor_bytes(&cursor, 4 + name_size);
    return cursor_bytes(&cursor, size);
}

const struct inspector inspector_mesa = {"mesa", .intermediate = intermediate};
