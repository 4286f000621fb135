#include "remote/curl.h"

#include <dlfcn.h>

struct curl_functions libcurl;

bool libcurl_load(struct error *error)
{
    static bool ready;
    if (ready)
        return true;
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool found = library != NULL;
#define FIND(name)                                                                                 \
    found = found && (libcurl.name = (__typeof__(libcurl.name))dlsym(library, "curl_" #name));
    CURL_FUNCTIONS(FIND)
    if (!found)
        return fail(error, FAULT_ABSENT, "libcurl cannot be loaded: %s", dlerror());
    const CURLcode code = libcurl.global_init(CURL_GLOBAL_DEFAULT);
    ready = code == CURLE_OK;
    return ready ||
           fail(error, FAULT_SYSTEM, "libcurl cannot start: %s", libcurl.easy_strerror(code));
}
