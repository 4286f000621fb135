#include "os/self.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <unistd.h>

#include "os/clock.h"

long process_id(void)
{
    return getpid();
}

const char *process_name(void)
{
    return program_invocation_short_name;
}

const bool files_have_owners = true;

uint32_t process_user(void)
{
    return geteuid();
}

bool process_is_privileged(void)
{
    return getauxval(AT_SECURE) != 0;
}

struct digest digest_unique(void)
{
    static atomic_uint calls;
    uint64_t seed[4] = {clock_wall_ns(), (uint64_t)getpid(), atomic_fetch_add(&calls, 1), 0};
    /* Containers share process ids. Where the kernel has no randomness yet, the rest must do. */
    if (getrandom(&seed[3], sizeof seed[3], GRND_NONBLOCK) < 0)
        seed[3] = clock_ns();
    return digest_of((struct span){(const char *)seed, sizeof seed});
}

const char *variable_get(const char *name)
{
    return secure_getenv(name);
}

const char *variable_at(size_t index)
{
    return environ ? environ[index] : NULL;
}

const char *driver_variable(const char *name)
{
    return getenv(name);
}

const char *driver_variable_at(size_t index)
{
    return variable_at(index);
}

char driver_list_separator(void)
{
    return ':';
}

bool drivers_are_for_linux(void)
{
    return true;
}

const struct usual_places usual_places = {"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME",
                                          SYSCONFDIR "/clcc.conf"};
