/* The lists of Windows' proxy setting. */
#include "expect.h"
#include "net/proxy.h"

static const struct {
    const char *servers, *scheme, *proxy;
} picks[] = {
    {NULL, "http", NULL},
    {"proxy:8080", "https", "http://proxy:8080"},
    {"proxy", "http", "http://proxy:80"},
    {"[::1]", "http", "http://[::1]:80"},
    {"https://proxy:1", "http", "https://proxy:1"},
    {"first:1; second:2", "http", "http://first:1"},
    {"http=a:1;HTTPS=b:2;ftp=c:3", "http", "http://a:1"},
    {"http=a:1 HTTPS=b:2 ftp=c:3", "https", "http://b:2"},
    {"http=http://a:1", "http", "http://a:1"},
    {"http=a:1", "https", NULL},
    {"https=", "https", NULL},
    {"all:1;https=b:2", "https", "http://b:2"},
    {"socks=s:1080;http=a:1", "http", "http://a:1"},
    {"socks=s:1080;http=a:1", "https", "socks4://s:1080"},
};

static const struct {
    const char *bypass, *url;
    bool is_direct;
} bypasses[] = {
    {NULL, "http://example.org", false},
    {"<local>", "http://intranet:8080", true},
    {"<local>", "http://intranet.example.org", false},
    {"<local>", "http://[2001:db8::1]", false},
    {"a; *.Example.org", "https://WWW.example.org/x", true},
    {"*.example.org", "https://example.org", false},
    {"*.example.org", "https://www.example.org.test", false},
    {".example.org", "https://www.example.org", true},
    {"example.org", "https://notexample.org", false},
    {"192.0.*", "http://192.0.2.1", true},
    {"example.org:8080", "http://example.org:8080", true},
    {"example.org:8080", "http://example.org", false},
    {"example.org:443", "https://example.org", true},
    {"https://example.org", "https://example.org", true},
    {"https://example.org", "http://example.org", false},
    {"[2001:db8::1]", "http://[2001:db8::1]:81", true},
    {NULL, "http://localhost", true},
    {NULL, "http://127.0.0.2", true},
    {NULL, "http://[::1]", true},
    {NULL, "http://127.example.org", false},
    {"<-loopback>", "http://127.0.0.1", false},
};

int main(void)
{
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(picks); i++)
        EXPECT(
            text_equal(proxy_list_pick(&arena, picks[i].servers, picks[i].scheme), picks[i].proxy),
            text_format(&arena, "pick %zu", i));
    for (size_t i = 0; i < COUNT_OF(bypasses); i++)
        EXPECT(proxy_list_bypasses(&arena, bypasses[i].bypass,
                                   url_server(&arena, bypasses[i].url)) == bypasses[i].is_direct,
               text_format(&arena, "bypass %zu, %s", i, bypasses[i].url));
    arena_release(&arena);
    return failures != 0;
}
