#include "base/date.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *date_format(Arena *arena, int64_t seconds)
{
    char text[32] = "";
    const struct tm *parts = gmtime(&(time_t){seconds});
    if (parts)
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", parts);
    return text_copy(arena, text);
}

/* C11 has no inverse of gmtime. Years are counted from March, which puts leap days last. */
static int64_t days_since_1970(int64_t year, int64_t month, int64_t day)
{
    if (month < 3) {
        year -= 1;
        month += 12;
    }
    int64_t before_year = year * 365 + year / 4 - year / 100 + year / 400;
    int64_t before_month = (153 * (month - 3) + 2) / 5;
    return before_year + before_month + day - 719469;
}

static int64_t field_at(const char *text, size_t offset)
{
    return strtol(text + offset, NULL, 10) % 10000;
}

bool date_parse(const char *text, int64_t *seconds)
{
    if (strlen(text) != 20 || !text_is_made_of(text, DIGITS "-T:Z") || strspn(text, DIGITS) != 4)
        return false;
    *seconds =
        days_since_1970(field_at(text, 0), field_at(text, 5), field_at(text, 8)) * SECONDS_PER_DAY +
        field_at(text, 11) * 3600 + field_at(text, 14) * 60 + field_at(text, 17);
    Arena scratch = {0};
    bool is_real_date = text_equal(date_format(&scratch, *seconds), text);
    arena_release(&scratch);
    return is_real_date;
}
