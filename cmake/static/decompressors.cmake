# The decoders of zlib, bzip2 and xz as one library, with which libarchive reads a recipe's download.
# zlib also decodes a server's compressed reply, and its encoder is for wheels.
set(zlib adler32 crc32 deflate inffast inflate inftrees trees zutil)
list(TRANSFORM zlib REPLACE ".+" "${SOURCES}/zlib/\\0.c")
# bzlib.c names the compressor too, which the linker drops.
set(bzip2 blocksort bzlib compress crctable decompress huffman randtable)
list(TRANSFORM bzip2 REPLACE ".+" "${SOURCES}/bzip2/\\0.c")

set(folder ${SOURCES}/xz-utils/src/liblzma)
set(parts api check common delta lz lzma rangecoder simple)
list(TRANSFORM parts PREPEND ${folder}/)
file(GLOB xz RELATIVE ${folder} ${folder}/*/*.c)
list(FILTER xz EXCLUDE REGEX "encoder|gen\\.c|_table|_small|_mt|hardware|outqueue|easy|string")
list(TRANSFORM xz PREPEND ${folder}/)
set(available STDBOOL_H STDINT_H INTTYPES_H DECODERS CHECK_CRC32 CHECK_CRC64 CHECK_SHA256
    DECODER_LZMA1 DECODER_LZMA2 DECODER_DELTA DECODER_X86 DECODER_ARM64)
list(TRANSFORM available PREPEND HAVE_)

add_library(decompressors STATIC ${zlib} ${bzip2} ${xz})
target_include_directories(decompressors PUBLIC ${SOURCES}/zlib ${SOURCES}/bzip2 ${folder}/api
                           PRIVATE ${parts} ${folder}/../common)
target_compile_definitions(decompressors PUBLIC LZMA_API_STATIC PRIVATE ${available})
install(TARGETS decompressors)
install(FILES ${SOURCES}/zlib/zlib.h ${SOURCES}/zlib/zconf.h DESTINATION include)
