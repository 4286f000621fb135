/* Printing the doctor's findings, as text or as JSON. */
#ifndef CLCC_DOCTOR_REPORT_H
#define CLCC_DOCTOR_REPORT_H

#include <stdbool.h>

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING,
    VERDICT_FAILED,
};

void checkup_begin(void);

/* The cure may be NULL. */
void checkup_check(enum verdict verdict, const char *subject, const char *finding,
                   const char *cure);

/* Prints the sum, and returns false if a check has failed. */
bool checkup_end(void);

#endif
