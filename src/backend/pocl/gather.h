/* The step that takes launch variants from the driver's cache, where launches have left them. */
#ifndef CLCC_BACKEND_POCL_GATHER_H
#define CLCC_BACKEND_POCL_GATHER_H

#include "backend/entry_edit.h"
#include "backend/step.h"
#include "backend/wanted_variants.h"

/* ---- Adding variants ----
 *
 * Adding variants to an entry that is being edited, from a folder of PoCL's cache. */

/* Makes the kernels' descriptions say what the binary holds. */
void variants_refresh(struct entry_edit *entry);

/* Adds the wanted variants that the folder has. With `with_extras` it also adds the folder's other
 * variants, as far as the limit allows. The new binary is loaded once, as a test. The folder may be
 * NULL. This returns false after a fault. */
bool variants_add_from(struct entry_edit *entry, const char *folder, struct span wanted_list,
                       bool with_extras);

/* Records that a launch has been dealt with, so that no application asks for it again. */
void variants_note_tried(struct entry_edit *entry, struct wanted_variant wanted);

bool variants_include(const struct entry_edit *entry, struct wanted_variant wanted);

/* The step that gathers. */
bool pocl_gather(struct step *step);

#endif
