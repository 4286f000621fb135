/* AWS Signature Version 4, for S3. libcurl has its own, but before 7.87 that leaves out the port,
 * the session token or the body, and servers then answer as they do to a wrong key. */
#ifndef CLCC_REMOTE_S3_SIGNATURE_H
#define CLCC_REMOTE_S3_SIGNATURE_H

#include "remote/site.h"

typedef VEC(const char *) header_lines;

/* The headers that sign a request for `name`, below the site's base, now. A body makes it a PUT.
 * They live in the tool's arena. */
header_lines s3_signature_headers(const struct site *site, const char *name, struct span body);

#endif
