/* A distribution compiles its own path into its libcurl. A portable one has to look. */
#pragma once

/* The file of certificate authorities that this system trusts, or NULL if it has none. */
const char *certificates_of_system(void);

#define CURL_CA_BUNDLE certificates_of_system()
