/*
 * Between codes that have a byte each and a row's packed bytes. This is plain C, which the compiler
 * vectorizes for each target. Eight codes fill whole bytes at any width, and are called a word.
 */
#ifndef QK_CPU_PACK_LOOPS_H
#define QK_CPU_PACK_LOOPS_H

#include "cpu/target.h"
#include "formats/float32.h"

enum { WORD_CODES = 8 };
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first code is its lowest byte");

QK_INLINE bool codes_start_high(const Scaled *format)
{
    return format->kind == KIND_SHORT_CODEBOOK;
}

/* Keeps the codes before `column` that share its byte, and pads what follows. */
QK_INLINE void code_pack(const Scaled *format, uint8_t *row, size_t column, uint32_t code)
{
    uint8_t *byte = row + column * format->code_bits / 8;
    uint32_t shift = column * format->code_bits % 8;
    if (codes_start_high(format)) {
        *byte = (uint8_t)(shift ? (*byte & 0xf0U) | code : code << 4 | format->padding);
        return;
    }
    *byte = (uint8_t)(shift ? *byte | code << shift : code);
    if (shift + format->code_bits > 8)
        byte[1] = (uint8_t)(code >> (8 - shift));
}

QK_INLINE uint8_t code_unpack(const Scaled *format, const uint8_t *row, size_t column)
{
    const uint8_t *byte = row + column * format->code_bits / 8;
    uint32_t shift = column * format->code_bits % 8;
    uint32_t bits = shift + format->code_bits > 8 ? *byte | (uint32_t)byte[1] << 8 : *byte;
    shift = codes_start_high(format) ? 4 - shift : shift;
    return (uint8_t)(bits >> shift & ((1U << format->code_bits) - 1));
}

QK_INLINE void halves_pack(bool starts_high, const uint8_t *restrict codes, uint8_t *restrict bytes,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t pair;
        memcpy(&pair, codes + 2 * i, sizeof pair);
        bytes[i] = (uint8_t)(starts_high ? pair << 4 | pair >> 8 : pair | pair >> 4);
    }
}

QK_INLINE void halves_unpack(bool starts_high, const uint8_t *restrict bytes,
                             uint8_t *restrict codes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t byte = bytes[i];
        uint16_t pair =
            (uint16_t)((starts_high ? byte >> 4 | byte << 8 : byte | byte << 4) & 0x0f0f);
        memcpy(codes + 2 * i, &pair, sizeof pair);
    }
}

/* The low `bits` bits of every `period`. */
QK_INLINE uint64_t word_mask(uint32_t bits, uint32_t period)
{
    uint64_t ones = period == 16 ? 0x0001000100010001U : period == 32 ? 0x0000000100000001U : 1;
    return (ones << bits) - ones;
}

/* Closes the gaps within pairs of codes, then within pairs of those, and so on. */
QK_INLINE uint64_t word_pack(uint64_t word, uint32_t bits)
{
    for (uint32_t run = 1; run < WORD_CODES; run *= 2) {
        uint64_t low = word_mask(run * bits, 16 * run);
        word = (word & low) | (word & ~low) >> run * (8 - bits);
    }
    return word;
}

QK_INLINE uint64_t word_unpack(uint64_t word, uint32_t bits)
{
    for (uint32_t run = WORD_CODES / 2; run > 0; run /= 2) {
        uint64_t low = word_mask(run * bits, 16 * run);
        word = (word & low) | (word << run * (8 - bits) & low << 8 * run);
    }
    return word;
}

/* Words move as eight bytes that overlap, so they pass through an array with room for that. */
QK_INLINE void words_pack(uint32_t bits, const uint8_t *codes, uint8_t *bytes, size_t count)
{
    uint64_t words[STRIP_ELEMENTS / WORD_CODES];
    uint8_t packed[STRIP_ELEMENTS];
    for (size_t i = 0; i < count; i++) {
        memcpy(words + i, codes + i * WORD_CODES, sizeof *words);
        words[i] = word_pack(words[i], bits);
    }
    for (size_t i = 0; i < count; i++)
        memcpy(packed + i * bits, words + i, sizeof *words);
    memcpy(bytes, packed, count * bits);
}

QK_INLINE void words_unpack(uint32_t bits, const uint8_t *bytes, uint8_t *codes, size_t count)
{
    uint64_t words[STRIP_ELEMENTS / WORD_CODES];
    uint8_t packed[STRIP_ELEMENTS];
    memcpy(packed, bytes, count * bits);
    memset(packed + count * bits, 0, sizeof *words);
    for (size_t i = 0; i < count; i++)
        memcpy(words + i, packed + i * bits, sizeof *words);
    for (size_t i = 0; i < count; i++) {
        uint64_t word = word_unpack(words[i], bits);
        memcpy(codes + i * WORD_CODES, &word, sizeof word);
    }
}

/* The codes of `span`, counted from its first, that make whole words. */
QK_INLINE Span packed_words(PackedSpan span)
{
    size_t start = (0 - span.first) % WORD_CODES;
    start = start < span.count ? start : span.count;
    return (Span){start, span.count - (span.count - start) % WORD_CODES};
}

/* Codes have fewer than 8 bits, here and below. Those before `span` in its row are packed already.
 */
static void loop_pack(const Scaled *format, const uint8_t *codes, PackedSpan span)
{
    Span words = packed_words(span);
    size_t count = words.end - words.start;
    uint8_t *bytes = span.row + (span.first + words.start) * format->code_bits / 8;
    for (size_t i = 0; i < words.start; i++)
        code_pack(format, span.row, span.first + i, codes[i]);
    if (codes_start_high(format))
        halves_pack(true, codes + words.start, bytes, count / 2);
    else if (format->code_bits == 4)
        halves_pack(false, codes + words.start, bytes, count / 2);
    else
        words_pack(format->code_bits, codes + words.start, bytes, count / WORD_CODES);
    for (size_t i = words.end; i < span.count; i++)
        code_pack(format, span.row, span.first + i, codes[i]);
}

static void loop_unpack(const Scaled *format, PackedSpan span, uint8_t *codes)
{
    Span words = packed_words(span);
    size_t count = words.end - words.start;
    const uint8_t *bytes = span.row + (span.first + words.start) * format->code_bits / 8;
    for (size_t i = 0; i < words.start; i++)
        codes[i] = code_unpack(format, span.row, span.first + i);
    if (codes_start_high(format))
        halves_unpack(true, bytes, codes + words.start, count / 2);
    else if (format->code_bits == 4)
        halves_unpack(false, bytes, codes + words.start, count / 2);
    else
        words_unpack(format->code_bits, bytes, codes + words.start, count / WORD_CODES);
    for (size_t i = words.end; i < span.count; i++)
        codes[i] = code_unpack(format, span.row, span.first + i);
}

#endif
