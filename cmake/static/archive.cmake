# libarchive as a reader of compressed tars and zips, and a writer of tar, zstd and zip. It never
# touches the disk.
set(folder ${SOURCES}/libarchive/libarchive)
set(sources
    acl check_magic entry entry_copy_stat entry_sparse entry_stat entry_strmode entry_xattr options
    random string string_sprintf util virtual
    read read_open_memory read_set_options read_support_filter_none read_support_filter_zstd
    read_support_filter_gzip read_support_filter_bzip2 read_support_filter_xz
    read_support_filter_compress read_support_format_tar read_support_format_zip
    read_support_format_raw read_add_passphrase ppmd8 rb
    write write_add_filter_none write_add_filter_zstd write_set_format_pax
    write_set_format_gnutar write_set_format_ustar write_set_options
    write_set_format_raw write_set_format_zip write_set_passphrase cryptor hmac)
set(available
    CTYPE_H ERRNO_H FCNTL_H INTTYPES_H LIMITS_H LOCALE_H STDARG_H STDINT_H STDLIB_H STRING_H
    SYS_STAT_H SYS_TYPES_H TIME_H WCHAR_H WCTYPE_H
    DECL_INT32_MAX DECL_INT32_MIN DECL_INT64_MAX DECL_INT64_MIN DECL_INTMAX_MAX DECL_INTMAX_MIN
    DECL_SIZE_MAX DECL_SSIZE_MAX DECL_UINT32_MAX DECL_UINT64_MAX DECL_UINTMAX_MAX
    EILSEQ INTMAX_T UINTMAX_T WCHAR_T
    MBRTOWC MEMMOVE SETLOCALE STRCHR STRDUP STRERROR STRRCHR WCRTOMB WCSCMP WCSCPY WCSLEN WCTOMB
    WMEMCMP WMEMCPY WMEMMOVE
    BZLIB_H LIBLZMA LZMA_H ZLIB_H LIBZSTD ZSTD_H ZSTD_compressStream ZSTD_minCLevel)
if(WIN32)
  list(APPEND sources windows)
  list(APPEND available BCRYPT_H IO_H WINCRYPT_H WINDOWS_H)
  set(types gid_t=short uid_t=short id_t=short SIZEOF_WCHAR_T=2)
else()
  list(APPEND available LANGINFO_H PTHREAD_H SYS_SYSMACROS_H SYS_TIME_H UNISTD_H
       FCNTL MKSTEMP NL_LANGINFO SYSCONF STRUCT_STAT_ST_MTIM_TV_NSEC)
  set(types MAJOR_IN_SYSMACROS SIZEOF_WCHAR_T=4)
endif()
list(TRANSFORM available PREPEND HAVE_)
write_settings(archive/config.h ${available} ${types} __LIBARCHIVE_CONFIG_H_INCLUDED)

list(TRANSFORM sources REPLACE ".+" "${folder}/archive_\\0.c")
# The tar writers need this file, but its table names every other format's writer too.
file(READ ${folder}/archive_write_set_format.c text)
string(REGEX REPLACE "{ ARCHIVE_FORMAT_[^}]*}," "" text "${text}")
file(CONFIGURE OUTPUT archive/write_set_format.c CONTENT "${text}" @ONLY)

add_library(archive STATIC ${sources} ${PROJECT_BINARY_DIR}/archive/write_set_format.c)
target_include_directories(archive PRIVATE ${folder} ${PROJECT_BINARY_DIR}/archive)
target_compile_definitions(archive PRIVATE HAVE_CONFIG_H LIBARCHIVE_STATIC)
target_link_libraries(archive PRIVATE zstd decompressors)
install(TARGETS archive)
install(FILES ${folder}/archive.h ${folder}/archive_entry.h DESTINATION include)
