/* What the tool needs to know about the terminal that it prints to. */
#ifndef CLCC_OS_TOOL_TERMINAL_H
#define CLCC_OS_TOOL_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool file_is_terminal(int fd);

/* The terminal's width, or 80 when it does not tell. */
size_t terminal_columns(int fd);

/* How many columns a Unicode character takes, whatever the locale. One, if that is not known. */
size_t terminal_character_width(uint32_t character);

/* ---- The start ----
 *
 * The first thing that the tool does. */

/* Makes the arguments and the output UTF-8, with a line feed alone at the end of each line. On
 * Linux they are that already. */
#ifdef _WIN32
void start_in_utf8(int *count, char ***arguments);
#else
#define start_in_utf8(count, arguments) ((void)0)
#endif

#endif
