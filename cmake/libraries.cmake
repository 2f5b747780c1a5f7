# Defines the target qpkg_libraries: libcurl, libarchive, libsodium, cJSON, SQLite and zlib.
set(QPKG_STATIC_LIBRARIES "" CACHE PATH
    "A folder from ci/dependencies/static-libraries, to link in place of the system's libraries")
add_library(qpkg_libraries INTERFACE)

if(QPKG_STATIC_LIBRARIES)
  set(names curl archive zstd decompressors sodium cjson sqlite3)
  if(NOT WIN32)
    list(APPEND names mbedtls)
  endif()
  list(TRANSFORM names REPLACE ".+" "${QPKG_STATIC_LIBRARIES}/lib/lib\\0.a" OUTPUT_VARIABLE files)
  target_link_libraries(qpkg_libraries INTERFACE ${files})
  target_include_directories(qpkg_libraries SYSTEM INTERFACE ${QPKG_STATIC_LIBRARIES}/include)
  target_compile_definitions(qpkg_libraries INTERFACE
                             CURL_STATICLIB LIBARCHIVE_STATIC SODIUM_STATIC CJSON_HIDE_SYMBOLS)
  install(DIRECTORY ${QPKG_STATIC_LIBRARIES}/licenses DESTINATION share/doc/qpkg)
else()
  if(APPLE)
    # Homebrew keeps its libarchive off the usual paths, and macOS's own has no headers.
    list(APPEND CMAKE_PREFIX_PATH /opt/homebrew/opt/libarchive /usr/local/opt/libarchive)
  endif()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                    libcurl>=7.75 libarchive>=3.6 libsodium>=1.0.18 libcjson>=1.7.13
                    sqlite3>=3.36)
  find_package(ZLIB REQUIRED)
  target_link_libraries(qpkg_libraries INTERFACE PkgConfig::LIBRARIES ZLIB::ZLIB)
endif()

if(WIN32)
  target_link_libraries(qpkg_libraries INTERFACE
                        ws2_32 crypt32 bcrypt secur32 advapi32 shell32 ole32 version iphlpapi
                        winhttp)
else()
  find_package(Threads REQUIRED)
  target_link_libraries(qpkg_libraries INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
  if(APPLE)
    # On Linux it is part of the C library.
    target_link_libraries(qpkg_libraries INTERFACE iconv)
  endif()
endif()
