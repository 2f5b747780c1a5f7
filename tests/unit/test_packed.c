/* The cached form of an index loses nothing, and damage to it is never read past. */
#include "expect.h"
#include "format/entry.h"
#include "format/packed.h"

#define DIGEST "\"00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff\""

static const char index_text[] =
    "{\"format\": 1, \"name\": \"demo\", \"summary\": \"A demo\", \"builds\": ["
    "{\"version\": \"1.0\", \"build\": \"any\", \"size\": 5, \"chunk_size\": 1048576,"
    " \"digest\": " DIGEST ", \"chunks\": [" DIGEST "]},"
    "{\"version\": \"1.0\", \"build\": \"alike\", \"size\": 5, \"chunk_size\": 9,"
    " \"digest\": " DIGEST ", \"chunks\": [" DIGEST "]},"
    "{\"version\": \"1!2.0rc1+x\", \"build\": \"all\", \"revision\": 300, \"yanked\": \"\","
    " \"imports_from_host\": true, \"depends\": {\"lib\": \">=1,<2\", \"other\": \"\"},"
    " \"requires\": {\"os\": \"linux\", \"cpu\": [\"avx\", \"fma\"], \"torch_debug\": true,"
    "  \"later\": {\"a\": 1}, \"cuda\": {\"toolkit\": \"12.9\", \"sm\": [\"80\"], \"ptx\": "
    "[\"90\"],"
    "  \"optional\": true}},"
    " \"borrows\": [\"beam/a/priv/liblib.so\"], \"provides\": {\"applications\": [\"a\"],"
    "  \"modules\": [\"m\"], \"jit\": [{\"name\": \"n\", \"module\": \"m.n\","
    "  \"importers\": [\"a.b\"], \"fingerprints\":"
    "  [\"v1:00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff\"]}]},"
    " \"size\": 200, \"chunk_size\": 128, \"digest\": " DIGEST ", \"chunks\": [" DIGEST "," DIGEST
    "]}]}";

static void builds_compare(Arena *arena, const Build *a, const Build *b)
{
    EXPECT(entries_agree(arena, a, b) && version_compare(&a->version, &b->version) == 0, a->label);
    EXPECT(text_equal(a->yanked, b->yanked) && text_equal(a->registry, b->registry), a->label);
    EXPECT(a->hashes.size == b->hashes.size && a->hashes.chunk_size == b->hashes.chunk_size,
           a->label);
    EXPECT(text_equal(a->hashes.digest, b->hashes.digest), a->label);
    EXPECT(text_equal(text_join(arena, a->hashes.chunks, ","),
                      text_join(arena, b->hashes.chunks, ",")),
           a->label);
    for (size_t i = 0; i < a->depends.count && i < b->depends.count; i++)
        EXPECT(a->depends.items[i].range.clauses.count == b->depends.items[i].range.clauses.count,
               a->label);
}

int main(void)
{
    Arena arena = {0};
    Index parsed, unpacked;
    Error err;
    if (!index_parse(&arena, bytes_of(index_text), "main", &parsed, &err)) {
        fprintf(stderr, "%s\n", err.causes[0]);
        return 1;
    }
    Bytes packed = index_pack(&arena, &parsed);
    if (EXPECT(index_unpack(&arena, packed, "main", &unpacked) && unpacked.builds.count == 3,
               "all"))
        for (size_t i = 0; i < 3; i++)
            builds_compare(&arena, parsed.builds.items[i], unpacked.builds.items[i]);
    EXPECT(text_equal(unpacked.summary, "A demo") && !unpacked.license, "the heading");
    for (size_t size = 0; size < packed.size; size++) {
        char *copy = text_slice(&arena, packed.data, packed.size);
        EXPECT(!index_unpack(&arena, (Bytes){copy, size}, "main", &unpacked), "a cut copy");
        /* Some changes give another sound index. The sanitizers judge the reading of them. */
        copy[size] = (char)~copy[size];
        index_unpack(&arena, (Bytes){copy, packed.size}, "main", &unpacked);
    }
    arena_release(&arena);
    return failures != 0;
}
