/* One GET or PUT: the request, and what its answer means. client.h runs them. */
#ifndef CLCC_REMOTE_TRANSFER_H
#define CLCC_REMOTE_TRANSFER_H

#include "base/hash.h"
#include "remote/site.h"

enum answer {
    ANSWER_DONE,
    ANSWER_ABSENT,
    ANSWER_UNFIT,     /* the body is no entry that could be taken; `error` says why */
    ANSWER_CONDITION, /* a PUT's condition did not hold, or was not understood */
    ANSWER_ERROR,     /* a prompt no, which another process's settings may not get */
    ANSWER_DOWN,      /* slow, dead or overloaded */
};

enum {
    ETAG_SIZE = 128
};

/* The caller fills in the first part of a zeroed one, which must not move while it is open. */
struct transfer {
    struct digest key;
    struct buf upload;     /* not empty: it is a PUT */
    const char *condition; /* a header; may be NULL */

    enum answer answer;
    struct error error;
    struct buf body;
    char etag[ETAG_SIZE];
    bool is_busy;            /* it is down, and says that this will pass */
    uint64_t retry_after_ns; /* how long it asks to be left alone, or 0 */

    const struct site *site;
    CURL *handle;
    struct curl_slist *headers;
    uint64_t moved; /* bytes so far, either way */
    uint64_t most;  /* that the body may have; 0 until that is known */
    bool dropped;   /* the body was not read to its end, on purpose */
    char message[CURL_ERROR_SIZE];
};

/* Makes the handle, and forgets an earlier answer. */
void transfer_open(struct transfer *transfer, const struct site *site);

/* Sets the answer. */
void transfer_judge(struct transfer *transfer, CURLcode code);

/* Frees the handle. The answer stays. */
void transfer_close(struct transfer *transfer);

void transfer_free(struct transfer *transfer);

/* ---- S3's signature ----
 *
 * AWS Signature Version 4, for S3. libcurl has its own, but before 7.87 that leaves out the port,
 * the session token or the body, and servers then answer as they do to a wrong key. */

typedef VEC(const char *) header_lines;

#endif
