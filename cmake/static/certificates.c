#include "certificates.h"

#include <stddef.h>
#include <unistd.h>

static const char *const BUNDLES[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Gentoo, NixOS */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Red Hat, Fedora, Amazon Linux */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* the same, without update-ca-trust */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",                                 /* OpenSSL's own default */
};

const char *certificates_of_system(void)
{
    for (size_t i = 0; i < sizeof BUNDLES / sizeof *BUNDLES; i++)
        if (access(BUNDLES[i], R_OK) == 0)
            return BUNDLES[i];
    return NULL;
}
