set(folder ${SOURCES}/sqlite3/amalgamation)
add_library(sqlite3 STATIC ${folder}/sqlite3.c)
target_compile_definitions(sqlite3 PRIVATE
    SQLITE_DEFAULT_MEMSTATUS=0 SQLITE_OMIT_DEPRECATED SQLITE_OMIT_JSON SQLITE_OMIT_LOAD_EXTENSION
    SQLITE_OMIT_PROGRESS_CALLBACK SQLITE_OMIT_SHARED_CACHE SQLITE_UNTESTABLE)
if(NOT WIN32)
  target_compile_definitions(sqlite3 PRIVATE HAVE_FDATASYNC HAVE_USLEEP HAVE_LOCALTIME_R)
endif()
# qpkg's queries are a few rows each, and more optimisation doubles the time to compile.
target_compile_options(sqlite3 PRIVATE -O1)
install(TARGETS sqlite3)
install(FILES ${folder}/sqlite3.h DESTINATION include)
