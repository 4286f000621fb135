/* Values of options that several commands take. Each exits with a usage error for a bad one. */
#ifndef CLCC_CLI_VALUES_H
#define CLCC_CLI_VALUES_H

#include <stddef.h>
#include <stdint.h>

size_t parse_jobs(const char *text);       /* -j */
uint64_t parse_timeout(const char *text);  /* seconds, to nanoseconds */
uint64_t parse_duration(const char *text); /* "90s", "30d", to nanoseconds */

/* The value of --application. An empty one, as from an unset variable, is a mistake. */
const char *parse_application(const char *text);

#endif
