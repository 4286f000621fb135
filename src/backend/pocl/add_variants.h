/* Adding variants to an entry that is being edited, from a folder of PoCL's cache. */
#ifndef CLCC_BACKEND_POCL_ADD_VARIANTS_H
#define CLCC_BACKEND_POCL_ADD_VARIANTS_H

#include "backend/driver/entry_edit.h"
#include "backend/wanted_variants.h"

/* Makes the kernels' descriptions say what the binary holds. */
void variants_refresh(struct entry_edit *entry);

/* Adds the wanted variants that the folder has. With `with_extras` it also adds the folder's other
 * variants, as far as the limit allows. The new binary is loaded once, as a test. The folder may be
 * NULL. This returns false after a fault. */
bool variants_add_from(struct entry_edit *entry, const char *folder, struct span wanted_list,
                       bool with_extras);

/* A binary that was taken over a well-used driver cache may have more variants of a kernel than the
 * limit allows. This drops some that are neither wanted nor of the kernel's local sizes. It returns
 * false after a fault. */
bool variants_prune(struct entry_edit *entry, struct span wanted_list);

/* Records that a launch has been dealt with, so that no application asks for it again. */
void variants_note_tried(struct entry_edit *entry, struct wanted_variant wanted);

bool variants_include(const struct entry_edit *entry, struct wanted_variant wanted);

#endif
