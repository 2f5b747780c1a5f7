/* Where a request to AWS goes after an answer that names a region. No request is made. */
#include "expect.h"
#include "net/s3.h"

static const struct {
    const char *name, *region, *url;
} cases[] = {
    {"b", "eu-west-1", "https://b.s3.eu-west-1.amazonaws.com/key"},
    {"b", "us-gov-east-1", "https://b.s3.us-gov-east-1.amazonaws.com/key"},
    {"a.b", "eu-west-1", "https://s3.eu-west-1.amazonaws.com/a.b/key"},
    {"b", "us-east-1", NULL},
    {"b", "", NULL},
    {"b", "example.org/", NULL},
    {"b", "x@example.org#-a-1", NULL},
    /* Under amazonaws.com, these are other people's buckets and machines. */
    {"b", "s3", NULL},
    {"b", "s3-us-west-2", NULL},
    {"b", "compute-1", NULL},
};

int main(void)
{
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        S3Move move = {0};
        S3Bucket bucket = {.name = cases[i].name, .move = &move};
        s3_set_region(&arena, &bucket, "us-east-1");
        const char *first = text_format(&arena, "%s/key", bucket.url);
        HttpTransfer transfer = {.arena = &arena, .request = {.url = first}};
        const char *answer = text_format(&arena, "<Region>%s</Region>", cases[i].region);
        EXPECT(s3_follow_region(&bucket, &transfer, answer) == (cases[i].url != NULL), answer);
        EXPECT(text_equal(transfer.request.url, cases[i].url ? cases[i].url : first), answer);
    }
    arena_release(&arena);
    return failures != 0;
}
