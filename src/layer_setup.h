/* Putting a command under the layer. */
#ifndef CLCC_LAYER_SETUP_H
#define CLCC_LAYER_SETUP_H

/* The layer that belongs to this program: in its build tree, in its tree wherever that has been
 * moved, or where it was installed. NULL when there is none. */
const char *find_layer(void);

/* Sets this process's environment for the command that it is about to run. It warns if nothing
 * will be cached. */
void set_up_layer(void);

#endif
