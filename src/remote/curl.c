#include "remote/curl.h"

#include "os/tool/library.h"

struct curl_functions libcurl;

bool libcurl_load(struct error *error)
{
    static bool ready;
    if (ready)
        return true;
    struct error why;
    void *library = library_open("libcurl.so.4", BIND_WHEN_USED, &why);
    bool found = library != NULL;
#define FIND(name)                                                                                 \
    libcurl.name =                                                                                 \
        found ? (__typeof__(libcurl.name))library_symbol(library, "curl_" #name, &why) : NULL;     \
    found = libcurl.name != NULL;
    CURL_FUNCTIONS(FIND)
    if (!found)
        return fail(error, FAULT_ABSENT, "libcurl cannot be loaded: %s", why.text);
    const CURLcode code = libcurl.global_init(CURL_GLOBAL_DEFAULT);
    ready = code == CURLE_OK;
    return ready ||
           fail(error, FAULT_SYSTEM, "libcurl cannot start: %s", libcurl.easy_strerror(code));
}
