/* The file DIR/v1/targets, which says for which targets each application has had programs stored.
 * It spares an application's miss a look-ahead that would find nothing.
 *
 *     line = application " " target "\n"      both as digests, in hex
 *
 * It is only a hint. A line may outlive its entries, and the file starts anew when it is full. */
#ifndef CLCC_STORE_TARGET_LIST_H
#define CLCC_STORE_TARGET_LIST_H

#include "base/error.h"
#include "base/span.h"

/* `target` is the digest in hex, as in an entry's description. */
void target_list_add(const char *dir, const char *application, const char *target);
bool target_list_has_other(const char *dir, const char *application, const char *target);

bool target_list_clear(const char *dir, struct error *error);

#endif
