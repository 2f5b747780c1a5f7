# The libraries of a portable client, from the unpacked sources in SOURCES.
# ci/dependencies/static-libraries builds this. Each is a list of sources and settings: the three
# targets are known, so the libraries' own configure steps would spend minutes to learn nothing.
cmake_minimum_required(VERSION 3.21)
project(qpkg_static_libraries LANGUAGES C)

set(CMAKE_C_STANDARD 11)
add_compile_options(-w -ffile-prefix-map=${SOURCES}=.)
if(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0A00)
else()
  add_compile_definitions(_GNU_SOURCE)
endif()

# write_settings(FILE NAME[=VALUE]...) writes a header that defines each, by default as 1.
function(write_settings file)
  foreach(setting IN LISTS ARGN)
    string(REGEX REPLACE "^([^=]+)$" "\\1=1" setting "${setting}")
    string(REGEX REPLACE "^([^=]+)=" "#define \\1 " line "${setting}")
    string(APPEND lines "${line}\n")
  endforeach()
  file(CONFIGURE OUTPUT ${file} CONTENT "${lines}" @ONLY)
endfunction()

add_library(cjson STATIC ${SOURCES}/cjson/cJSON.c)
target_compile_definitions(cjson PRIVATE CJSON_HIDE_SYMBOLS ENABLE_LOCALES)
install(TARGETS cjson)
install(FILES ${SOURCES}/cjson/cJSON.h DESTINATION include/cjson)

# The slowest file to compile comes first, so that the rest fill the other processors meanwhile.
include(sqlite.cmake)
include(zstd.cmake)
include(decompressors.cmake)
include(archive.cmake)
include(sodium.cmake)
include(curl.cmake)
if(NOT WIN32)
  include(mbedtls.cmake)
endif()
