/* An argument @FILE stands for the words in that file, as it does for cc. Quotes and backslashes
 * keep a word together, and the file may name further ones. */
#ifndef CLCC_CLI_ARGUMENT_FILES_H
#define CLCC_CLI_ARGUMENT_FILES_H

/* Replaces the arguments by a list in the tool's arena. It exits if a file cannot be read. An
 * argument is left as it is if a file has that very name, with the @. */
void expand_argument_files(int *argc, char ***argv);

#endif
