/* The summary that `clcc run --summary` prints when its command has ended. */
#ifndef CLCC_EXPLAIN_SUMMARY_H
#define CLCC_EXPLAIN_SUMMARY_H

#include "os/tool/signals.h"

/* Call this before starting the command. It sets the variable that makes the command report. */
void summary_begin(void);

/* Prints to stderr. */
void summary_print(const struct command_end *end);

#endif
