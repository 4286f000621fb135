/* The remote's settings, checked: where it is, how to be let in, and whose entries to take. Text is
 * in the tool's arena, and NULL where it is not set. */
#ifndef CLCC_REMOTE_SITE_H
#define CLCC_REMOTE_SITE_H

#include <curl/curl.h>

#include "base/error.h"
#include "remote/keys.h"

struct site {
    const char *shown; /* for messages */
    const char *base;  /* an http or https URL, without credentials, that ends in '/' */
    const char *host;  /* of `base`, with its port unless that is the default */
    const char *path;  /* of `base` */
    bool is_exposed;   /* plain http, and not on loopback */
    const char *proxy; /* for https; libcurl itself passes it by if no_proxy says so */

    const char *region; /* not NULL: it is S3 */
    const char *user;   /* or the access key's id */
    const char *password;
    const char *token;       /* a bearer's, or S3's for a session */
    const char *authorities; /* a file or folder of certificates, in place of the system's */

    struct keyring keys;
    uint64_t max_size;
};

/* Loads libcurl, and contacts nobody. */
bool site_open(struct site *site, const struct settings *settings, struct error *error);

/* ---- libcurl ----
 *
 * libcurl, loaded at the first use. It brings thirty libraries with it, which every compiler
 * process and every `clcc run` would otherwise wait for. */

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

#endif
