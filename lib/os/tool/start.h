/* The first thing that the tool does. */
#ifndef CLCC_OS_TOOL_START_H
#define CLCC_OS_TOOL_START_H

/* Makes the arguments and the output UTF-8, with a line feed alone at the end of each line. On
 * Linux they are that already. */
#ifdef _WIN32
void start_in_utf8(int *count, char ***arguments);
#else
#define start_in_utf8(count, arguments) ((void)0)
#endif

#endif
