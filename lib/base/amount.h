/* Sizes and times, as people write them. */
#ifndef CLCC_BASE_AMOUNT_H
#define CLCC_BASE_AMOUNT_H

#include <stdint.h>

#include "base/span.h"

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* "500", "5G", "1.5 GiB", "500mb". Every unit is a power of 1024. */
bool parse_size(struct span text, uint64_t *bytes);

/* "250ms", "1.5", "90 s", "15m", "12h", "30d", "2w". A bare number is seconds. */
bool parse_time(struct span text, uint64_t *ns);

#endif
