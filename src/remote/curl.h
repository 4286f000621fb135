/* libcurl, loaded at the first use. It brings thirty libraries with it, which every compiler
 * process and every `clcc run` would otherwise wait for. */
#ifndef CLCC_REMOTE_CURL_H
#define CLCC_REMOTE_CURL_H

#include <curl/curl.h>

#include "base/error.h"

#define CURL_FUNCTIONS(each)                                                                       \
    each(easy_cleanup) each(easy_getinfo) each(easy_init) each(easy_setopt) each(easy_strerror)    \
        each(free) each(global_init) each(multi_add_handle) each(multi_cleanup)                    \
            each(multi_info_read) each(multi_init) each(multi_perform) each(multi_poll)            \
                each(multi_remove_handle) each(slist_append) each(slist_free_all) each(url)        \
                    each(url_cleanup) each(url_get) each(url_set) each(version_info)

#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);
extern struct curl_functions {
    CURL_FUNCTIONS(CURL_MEMBER)
} libcurl;
#undef CURL_MEMBER

bool libcurl_load(struct error *error);

#endif
