#ifndef CLCC_SCRATCH_H
#define CLCC_SCRATCH_H

/* A private folder in TMPDIR, made at the first call and deleted at exit. */
const char *scratch_folder(void);

/* A new folder inside it, and its end. */
const char *scratch_new_folder(void);
void scratch_remove_folder(const char *path);

/* Deletes it now, for a process that will not get to exit. */
void scratch_remove(void);

#endif
