/* Finding files by a pattern of the shell's kind. The step `**` stands for any number of folders.
 */
#ifndef CLCC_PROJECT_PATTERNS_H
#define CLCC_PROJECT_PATTERNS_H

#include "os/folder.h"

/* The list is sorted. It exits if a folder cannot be read. */
name_list pattern_files(const char *pattern);

#endif
