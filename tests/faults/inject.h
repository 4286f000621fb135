/* Faults in clcc's own calls to the C library, and in no driver's: the linker's --wrap sends them
 * here. FAULT, or faults_arm, chooses one:
 *
 *     memory:N    the Nth allocation fails
 *     file:N      the Nth file operation fails with EIO
 *     full:N      from the Nth on, those that write fail with ENOSPC
 *     kill:N      the process is killed at the Nth file operation
 *     locks       every lock fails with ENOLCK
 *
 * When it strikes, the file that FAULT_MARK names is created. */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

/* NULL disarms. Arming forgets the allocations made so far. */
void faults_arm(const char *fault);

bool faults_struck(void);

/* Allocations since arming that are not freed, less those of a target, which is kept for good. */
size_t faults_live_allocations(void);

#endif
