set(folder ${SOURCES}/libzstd/lib)
file(GLOB sources ${folder}/common/*.c ${folder}/compress/*.c ${folder}/decompress/*.c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(assembly ${folder}/decompress/huf_decompress_amd64.S)
  list(APPEND sources ${assembly})
  set_source_files_properties(${assembly} PROPERTIES LANGUAGE C COMPILE_FLAGS "-x assembler-with-cpp")
endif()
add_library(zstd STATIC ${sources})
target_include_directories(zstd PUBLIC ${folder})
# The strategies that are left out belong to lower levels than qpkg's.
target_compile_definitions(zstd PRIVATE
    ZSTD_MULTITHREAD ZSTD_TRACE=0 ZSTD_EXCLUDE_DFAST_BLOCK_COMPRESSOR
    ZSTD_EXCLUDE_GREEDY_BLOCK_COMPRESSOR ZSTD_EXCLUDE_LAZY_BLOCK_COMPRESSOR)
install(TARGETS zstd)
