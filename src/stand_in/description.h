/* A description holds what one device and its platform answer, so that a stand-in can answer the
 * same. It is a JSON object: see docs/stand-ins.md. Each family ships those of its typical cards.
 *
 * Everything lives until the tool ends. */
#ifndef CLCC_STAND_IN_DESCRIPTION_H
#define CLCC_STAND_IN_DESCRIPTION_H

#include "backend/registry.h"
#include "cli/json.h"

struct description {
    const char *architecture; /* "" if the device has none */
    const char *card;
    const char *origin;
    const struct vendor *vendor;
    struct span answers; /* as stand_in/protocol.h says */
    json_t *json;        /* whole, without "like" */
};

/* Asks a real device. */
json_t *description_of_device(const struct device *device);

/* The same, for a stand-in whose builds that device compiles. */
const struct description *description_of_present(const struct device *device);

/* Returns NULL if clcc ships none for the architecture. */
const struct description *description_shipped(struct family_member member);

/* `name` is a target's, or the path of a file. It exits with a message that names the bad field, or
 * if there is no description. */
const struct description *description_named(const char *name);

/* What a run calls it, and what its programs remember: the architecture, or else the card. */
static inline const char *description_label(const struct description *description)
{
    return *description->architecture ? description->architecture : description->card;
}

/* A device that has the described macros, but no compiler. No real device has its target. */
const struct device *description_device(const struct description *description);

#endif
