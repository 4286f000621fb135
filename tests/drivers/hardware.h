/* The settings that choose the pretend hardware. */
#ifndef TESTS_DRIVERS_HARDWARE_H
#define TESTS_DRIVERS_HARDWARE_H

struct hardware_setting {
    char text[128];
};

/* The variable of that name, or else the file $HOME/.NAME, or else the fallback. The file is for
 * clcc's worker, which inherits HOME and none of these variables. */
__attribute__((visibility("hidden"))) struct hardware_setting
hardware_setting(const char *name, const char *fallback);

#endif
