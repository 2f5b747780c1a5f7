# libcurl for HTTP and HTTPS alone, over Schannel on Windows and Mbed TLS on Linux.
set(folder ${SOURCES}/curl)
file(GLOB sources ${folder}/lib/*.c ${folder}/lib/curlx/*.c ${folder}/lib/vauth/*.c
     ${folder}/lib/vtls/*.c ${folder}/lib/vquic/vquic.c)
list(REMOVE_ITEM sources ${folder}/lib/dllmain.c)

# Digest, NTLM and Negotiate are for proxies. Negotiate needs SSPI or GSS-API, so Linux goes without.
set(disabled ALTSVC BINDLOCAL COOKIES DOH FORM_API GETOPTIONS HSTS KERBEROS_AUTH MIME PROGRESS_METER
    WEBSOCKETS)
list(TRANSFORM disabled PREPEND CURL_DISABLE_)

add_library(curl STATIC ${sources})
target_include_directories(curl PRIVATE ${folder}/include ${folder}/lib)
target_compile_definitions(curl PRIVATE BUILDING_LIBCURL CURL_STATICLIB HTTP_ONLY USE_IPV6 ${disabled})
target_compile_options(curl PRIVATE -O1)
# File by file, most of the time would go to reading the system's headers.
set_target_properties(curl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 40)

if(WIN32)
  # With UNICODE, the name of a certificate file is UTF-8, as all of qpkg's paths are.
  target_compile_definitions(curl PRIVATE USE_SCHANNEL USE_WINDOWS_SSPI UNICODE _UNICODE)
else()
  set(available
      ARPA_INET_H FCNTL_H NETDB_H NETINET_IN_H NETINET_TCP_H NET_IF_H POLL_H PTHREAD_H PWD_H
      STDATOMIC_H STDBOOL_H STDINT_H STRINGS_H SYS_EVENTFD_H SYS_IOCTL_H SYS_PARAM_H SYS_SELECT_H
      SYS_SOCKET_H SYS_STAT_H SYS_TIME_H SYS_TYPES_H SYS_UN_H UNISTD_H
      ATOMIC BOOL_T LONGLONG SA_FAMILY_T SOCKADDR_IN6_SIN6_SCOPE_ID STRUCT_SOCKADDR_STORAGE
      STRUCT_TIMEVAL SUSECONDS_T
      CLOCK_GETTIME_MONOTONIC EVENTFD FCNTL FCNTL_O_NONBLOCK FREEADDRINFO GETADDRINFO
      GETADDRINFO_THREADSAFE GETEUID GETHOSTNAME GETPEERNAME GETPWUID_R GETSOCKNAME GETTIMEOFDAY
      GLIBC_STRERROR_R GMTIME_R IF_NAMETOINDEX INET_NTOP INET_PTON MEMRCHR MSG_NOSIGNAL PIPE POLL
      RECV SELECT SEND SIGACTION SIGNAL SNPRINTF SOCKET SOCKETPAIR STRCASECMP STRDUP STRERROR_R)
  list(TRANSFORM available PREPEND HAVE_)
  set(sizes INT=4 LONG=8 OFF_T=8 CURL_OFF_T=8 CURL_SOCKET_T=4 SIZE_T=8 TIME_T=8)
  list(TRANSFORM sizes PREPEND SIZEOF_)
  write_settings(curl/curl_config.h ${available} ${sizes} STDC_HEADERS USE_MBEDTLS USE_THREADS_POSIX
                 "CURL_OS=\"${CMAKE_SYSTEM_PROCESSOR}-linux-gnu\"")
  target_include_directories(curl PRIVATE ${PROJECT_BINARY_DIR}/curl)
  target_compile_definitions(curl PRIVATE HAVE_CONFIG_H)
  target_link_libraries(curl PRIVATE mbedtls)

  # url.c sets the default of each new handle, so there the default can be a call.
  target_sources(curl PRIVATE certificates.c)
  set_source_files_properties(${folder}/lib/url.c PROPERTIES
                              COMPILE_OPTIONS "-include;${PROJECT_SOURCE_DIR}/certificates.h")
endif()

install(TARGETS curl)
install(DIRECTORY ${folder}/include/curl DESTINATION include FILES_MATCHING PATTERN *.h)
