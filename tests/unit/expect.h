/* A failed expectation says where and about what, and the test goes on. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

static int failures;

static inline bool expect_at(bool holds, const char *claim, const char *subject, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: `%s` does not hold for %s\n", line, claim, subject);
        failures++;
    }
    return holds;
}

#define EXPECT(claim, subject) expect_at((claim), #claim, (subject), __LINE__)
