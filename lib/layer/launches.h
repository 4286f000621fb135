/* Launches that an application makes through an extension's function. */
#ifndef CLCC_LAYER_LAUNCHES_H
#define CLCC_LAYER_LAUNCHES_H

/* What to give an application that asks for the address of `name`, which is `real` in the driver.
 * NULL for a function that launches nothing, and for one that the driver lacks. */
void *wrap_launch_function(const char *name, void *real);

#endif
