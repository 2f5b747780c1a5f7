/* MD5 at each way in which the padding can fall. The digests are those of Python's hashlib. */
#include "expect.h"
#include "net/md5.h"
#include "wrap/crypto.h"

static const struct {
    size_t size;
    const char *digest;
} cases[] = {
    {0, "d41d8cd98f00b204e9800998ecf8427e"},   {1, "93b885adfe0da089cdf634904fd59f71"},
    {55, "8d24280288a696559fd8d5aa1b6d8c6e"},  {56, "ef2c72b7254c92459e498eddd4ace573"},
    {63, "c4c8c6d513f4e1604eb18508a1769364"},  {64, "a2fcb39a253b9b785b1f97518fa37683"},
    {120, "05f879f7b542a7ebf0605adff67d4423"}, {1000, "de809ff794e91b68f9e91a2b7030bcb0"},
};

int main(void)
{
    Arena arena = {0};
    uint8_t data[1000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)(i * 7);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Md5 md5 = md5_of((Bytes){(const char *)data, cases[i].size});
        EXPECT(text_equal(hex_encode(&arena, md5.bytes, sizeof md5), cases[i].digest),
               cases[i].digest);
    }
    arena_release(&arena);
    return failures != 0;
}
