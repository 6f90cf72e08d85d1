/* libcurl, loaded on first use: linking its thirty libraries doubles every command's start-up. */
#pragma once

#include <curl/curl.h>

#define BC_CURL_LIBRARY "libcurl.so.4"

/* clang-format off */
#define BC_CURL_FUNCTIONS(X)                                                                       \
    X(global_init) X(free) X(getdate) X(slist_append) X(slist_free_all)                            \
    X(url) X(url_set) X(url_get) X(url_cleanup)                                                    \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_reset) X(easy_cleanup)      \
    X(easy_strerror)
/* clang-format on */

#define BC_CURL_MEMBER(name) __typeof__(curl_##name) *(name);

typedef struct {
    BC_CURL_FUNCTIONS(BC_CURL_MEMBER)
} BcCurl;

/* NULL if the library is not installed. */
const BcCurl *bc_curl(void);
