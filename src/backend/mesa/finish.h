/* Finishing an entry on Mesa, which has two parts.
 *
 * On older Mesa, making a kernel compiles it, so an application's miss records only the kernels'
 * names. Finishing describes them.
 *
 * Rusticl's binary is SPIR-V, which it compiles at every load. On llvmpipe, finishing has Mesa do
 * that, and adds what Mesa has then cached to the entry: see vendor/mesa/items.h. */
#ifndef CLCC_BACKEND_MESA_FINISH_H
#define CLCC_BACKEND_MESA_FINISH_H

#include "backend/step.h"

bool mesa_compile(struct step *step);
bool mesa_finish(struct step *step);

/* Describes this machine: see mesa_write_machine. */
struct span mesa_machine(void);

#endif
