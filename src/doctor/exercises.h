/* The exercises of `clcc doctor --thorough`. Each is a small application that uses one part of
 * OpenCL. It does not know the right answers: those are what the driver gives without clcc. It
 * writes down every answer that it gets, so that two of its runs can be compared.
 *
 * Its record has these fields:
 *
 *     answer     one for each value, as "WHAT = VALUE"
 *     programs   how many programs it had built, compiled or linked
 *     compiled   how many of those the driver itself has compiled
 *     absent     why the device cannot do what was asked
 *     error      the call that has failed */
#ifndef CLCC_DOCTOR_EXERCISES_H
#define CLCC_DOCTOR_EXERCISES_H

#include <stdbool.h>

struct application;

/* These are files in the folder where an exercise runs. */
#define EXERCISE_HEADER "value.h"  /* it defines VALUE */
#define EXERCISE_RECORD "exercise" /* the exercise writes its record here */

struct exercise {
    const char *name;
    void (*run)(struct application *app);
    bool reads_header;
};

enum {
    EXERCISE_COUNT = 8
};

extern const struct exercise exercises[EXERCISE_COUNT];

#endif
