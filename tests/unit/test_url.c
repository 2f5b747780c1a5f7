/* Credentials follow a request only to the server that they are for. */
#include "expect.h"
#include "wrap/url.h"

static Arena arena;

static void test_same_server(void)
{
    static const char *const same[][2] = {
        {"https://a.test/x", "HTTPS://A.test:443?y"},
        {"http://me:secret@a.test:8/x", "http://a.test:8"},
        {"http://[::1]:8/x", "http://[::1]:8/y@b.test"},
    };
    static const char *const different[][2] = {
        {"https://a.test", "http://a.test:443"},
        {"http://a.test", "http://a.test:81"},
        {"http://a.test", "http://a.test@b.test/"},
        {"http://a.test", "http://b.test#@a.test/"},
        {"http://a.test", "http://me:x@b.test/y@a.test/"},
        {"http:///a.test/x", "http:///b.test/x"},
        {"http://[fe80::1%25a]/", "http://[fe80::1%25b]/"},
        {"http://a.test:port/", "http://a.test:port/"},
    };
    for (size_t i = 0; i < COUNT_OF(same); i++)
        EXPECT(url_same_server(same[i][0], same[i][1]), same[i][1]);
    for (size_t i = 0; i < COUNT_OF(different); i++)
        EXPECT(!url_same_server(different[i][0], different[i][1]), different[i][1]);
}

static void test_logins(void)
{
    static const char *const logins[] = {"http:///zqzq@a.test/", "http://me:/zqzq@a.test/",
                                         "http://me:12?zqzq@a.test/",
                                         "http://me:99999/zqzq@a.test"};
    for (size_t i = 0; i < COUNT_OF(logins); i++) {
        const char *stored = url_escape_path_ats(&arena, logins[i]);
        EXPECT(url_has_login(stored), logins[i]);
        EXPECT(!text_matches(url_shown(&arena, stored), "*zqzq*"), logins[i]);
    }
}

int main(void)
{
    test_same_server();
    test_logins();
    arena_release(&arena);
    return failures != 0;
}
