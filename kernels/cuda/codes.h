/* Moves packed codes: a tile's, in whole bytes, or a single one. */
#ifndef QK_CUDA_CODES_H
#define QK_CUDA_CODES_H

#include "cuda/values.h"

/* A tile's codes, four to a word. */
typedef struct {
    uint32_t word[TILE / QUAD];
} TileCodes;

/* Multiplying and adding is one instruction, where shifting and joining are two. */
QK_DEVICE TileCodes tile_pack(const PackedArrays *packed, const Tile *codes)
{
    TileCodes words = {{0, 0, 0, 0}};
    FOR_EACH (lane, TILE)
        words.word[lane / QUAD] += codes->lane[lane] * packed->weights[lane % QUAD];
    return words;
}

QK_DEVICE Vec tile_code(const ConvertJob *job, TileCodes words, uint32_t lane)
{
    return words.word[lane / QUAD] >> job->packed.shifts[lane % QUAD] &
           ((1U << job->scaled.code_bits) - 1);
}

QK_DEVICE void bytes_store(uint8_t *target, uint32_t count, uint64_t bytes)
{
    NO_UNROLL
    for (uint32_t i = 0; i < count; i++, bytes >>= 8)
        target[i] = (uint8_t)bytes;
}

QK_DEVICE uint64_t bytes_load(const uint8_t *source, uint32_t count)
{
    uint64_t bytes = 0;
    NO_UNROLL
    while (count-- > 0)
        bytes = bytes << 8 | source[count];
    return bytes;
}

/* Rows are whole octets here, so codes follow one another as the elements do. */
QK_DEVICE uint8_t *octet_codes(const ConvertJob *job, TilePosition position, uint32_t octet)
{
    return job->packed.codes + tile_octet_start(position, octet) / OCTET * job->scaled.code_bits;
}

QK_DEVICE void tile_store_codes(const ConvertJob *job, TilePosition position, TileCodes words)
{
    uint32_t bits = job->scaled.code_bits;
    FOR_EACH (i, TILE_OCTETS) {
        if (i > 0 && !tile_has_octet(position, i))
            return;
        uint8_t *target = octet_codes(job, position, i);
        uint2 pair = {words.word[(size_t)2 * i], words.word[2 * i + 1]};
        if (bits == 4)
            *(uint32_t *)target = pair.x | pair.y << 16;
        else if (bits == 8)
            *(uint2 *)target = pair;
        else
            bytes_store(target, bits, pair.x | (uint64_t)pair.y << QUAD * bits);
    }
}

/* Above its four codes, a word may have other bits. */
QK_DEVICE TileCodes tile_load_codes(const ConvertJob *job, TilePosition position)
{
    uint32_t bits = job->scaled.code_bits;
    uint64_t bytes[TILE_OCTETS] = {0, 0};
    if (bits == 4) {
        FOR_EACH (i, TILE_OCTETS)
            if (tile_has_octet(position, i))
                bytes[i] = *(const uint32_t *)octet_codes(job, position, i);
    } else if (bits == 8) {
        FOR_EACH (i, TILE_OCTETS)
            if (tile_has_octet(position, i))
                bytes[i] = *(const uint64_t *)octet_codes(job, position, i);
    } else {
        FOR_EACH (i, TILE_OCTETS)
            if (tile_has_octet(position, i))
                bytes[i] = bytes_load(octet_codes(job, position, i), bits);
    }
    TileCodes words;
    FOR_EACH (i, TILE / QUAD)
        words.word[i] = (uint32_t)(bytes[i / 2] >> i % 2 * QUAD * bits);
    return words;
}

/* Where the code of a column starts, counted in bits from the start of its octet. */
QK_DEVICE uint32_t code_shift(const ConvertJob *job, uint64_t column)
{
    uint32_t high_half_first = job->scaled.kind == KIND_SHORT_CODEBOOK;
    return ((uint32_t)(column % OCTET) ^ high_half_first) * job->scaled.code_bits;
}

QK_DEVICE uint8_t *row_octet_codes(const ConvertJob *job, uint64_t row, uint64_t column)
{
    return job->packed.codes + row * job->packed.row_bytes + column / OCTET * job->scaled.code_bits;
}

QK_DEVICE Vec code_load(const ConvertJob *job, uint64_t row, uint64_t column)
{
    uint32_t bits = job->scaled.code_bits, shift = code_shift(job, column);
    const uint8_t *source = row_octet_codes(job, row, column) + shift / 8;
    uint32_t bytes = shift % 8 + bits > 8 ? source[0] | (uint32_t)source[1] << 8 : source[0];
    return bytes >> shift % 8 & ((1U << bits) - 1);
}

#endif
