/* The checks of `clcc doctor`. */
#ifndef CLCC_DOCTOR_DOCTOR_H
#define CLCC_DOCTOR_DOCTOR_H

#include <stdbool.h>

#include "backend/step.h"

/* the settings and the folders */
void check_cache(void);
/* one request, if there is a remote */
void check_remote(void);
/* the loader, its .icd files, and platforms without a device */
void check_drivers(void);
/* whether the layer is on in this environment */
void check_switch(void);
/* a trial on each, in a child */
void check_devices(void);

/* The child's side of a trial, and of an exercise of `--thorough`. */
void run_trial(struct step *step);
void run_exercise(struct step *step);

/* ---- Printing the findings ----
 *
 * Printing the doctor's findings, as text or as JSON. */

void checkup_begin(void);

/* Prints the sum, and returns false if a check has failed. */
bool checkup_end(void);

#endif
