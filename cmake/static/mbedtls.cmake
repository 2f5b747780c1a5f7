# Mbed TLS as a client of TLS 1.2 and 1.3: its default configuration, less what that does not need.
# DES stays for libcurl's NTLM. No cipher suite uses it.
set(folder ${SOURCES}/mbedtls)
set(unused
    SELF_TEST DEBUG_C VERSION_FEATURES TIMING_C NET_C
    SSL_SRV_C SSL_CACHE_C SSL_COOKIE_C SSL_TICKET_C SSL_CONTEXT_SERIALIZATION
    SSL_PROTO_DTLS SSL_DTLS_ANTI_REPLAY SSL_DTLS_HELLO_VERIFY SSL_DTLS_SRTP SSL_DTLS_CONNECTION_ID
    SSL_DTLS_CONNECTION_ID_COMPAT SSL_DTLS_CLIENT_PORT_REUSE
    X509_CREATE_C X509_CRT_WRITE_C X509_CSR_PARSE_C X509_CSR_WRITE_C PKCS7_C
    PSA_CRYPTO_STORAGE_C PSA_ITS_FILE_C
    ARIA_C CAMELLIA_C ECJPAKE_C LMS_C NIST_KW_C RIPEMD160_C)
list(TRANSFORM unused REPLACE ".+" "#undef MBEDTLS_\\0\n")
list(JOIN unused "" lines)
# `mirror` makes connections from several threads.
string(APPEND lines "#define MBEDTLS_THREADING_C\n#define MBEDTLS_THREADING_PTHREAD\n")
file(CONFIGURE OUTPUT mbedtls/less.h CONTENT "${lines}")

file(GLOB sources ${folder}/library/*.c)

# 3.6.6 offers RSA-PSS and can verify it, but hangs up on a TLS 1.2 server that chooses it, as
# OpenSSL does: https://github.com/Mbed-TLS/mbedtls/pull/10674. Its check that the choice was
# offered stays.
set(client ${folder}/library/ssl_tls12_client.c)
set(refusal "!mbedtls_ssl_sig_alg_is_supported(ssl, sig_alg)) {")
file(READ ${client} text)
string(FIND "${text}" "${refusal}" first)
string(FIND "${text}" "${refusal}" last REVERSE)
if(first EQUAL -1 OR NOT first EQUAL last)
  message(FATAL_ERROR "${client} has changed: see whether it still needs the patch here")
endif()
string(REPLACE "${refusal}" "*pk_alg != MBEDTLS_PK_RSASSA_PSS && ${refusal}" text "${text}")
file(CONFIGURE OUTPUT mbedtls/ssl_tls12_client.c CONTENT "${text}" @ONLY)
set_property(SOURCE ${PROJECT_BINARY_DIR}/mbedtls/ssl_tls12_client.c
             PROPERTY INCLUDE_DIRECTORIES ${folder}/library)
list(REMOVE_ITEM sources ${client})

add_library(mbedtls STATIC ${sources} ${PROJECT_BINARY_DIR}/mbedtls/ssl_tls12_client.c)
target_include_directories(mbedtls PUBLIC ${folder}/include ${PROJECT_BINARY_DIR}/mbedtls)
target_compile_definitions(mbedtls PUBLIC MBEDTLS_USER_CONFIG_FILE="less.h")
install(TARGETS mbedtls)
