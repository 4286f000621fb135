/* A child's build: the calls of flow/build.h, with the machine's own driver or a family's compiler.
 * A child does all the work itself, and leaves no job.
 *
 * driver_compile is the whole of it. A back end that has more to do composes the same parts, in
 * this order. */
#ifndef CLCC_BACKEND_DRIVER_H
#define CLCC_BACKEND_DRIVER_H

#include "backend/backend.h"
#include "flow/build.h"

bool driver_compile(struct step *step);

/* Plans the request's recipe for the step's device, into the step's build. */
bool driver_plan(struct step *step);

/* Returns whether the entry is there, or another process has stored it meanwhile. */
bool driver_find(struct step *step);

/* Runs the compiler. The program is NULL after a failure, and if that is no driver. */
cl_program driver_build(struct step *step);

/* For build_describe and build_take. */
struct compilation driver_compilation(struct step *step);

/* Takes the binary, unless the job is gone, and releases the program. That may be NULL. */
void driver_take(struct step *step, cl_program program);

void driver_store(struct step *step);

/* Brings the entry's state up to date, and returns false after a fault. */
bool driver_end(struct step *step);

/* ---- Recorded paths ----
 *
 * A recorded program may be compiled among copies of its headers (recording/placement.h). They lie
 * under a folder called RECORDED_ROOT, which stands for "/", and so does the working directory.
 * The entry must tell of the original paths all the same. */

#define RECORDED_ROOT "clcc-recorded-root"

/* The relative path to that folder from the copy of `directory`, which is "" for the root. */
const char *recorded_way_to_root(struct arena *arena, const char *directory);

#endif
