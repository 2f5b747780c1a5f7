/* What cJSON lets pass, and its tree no longer shows: it rounds numbers, cuts a string at a NUL or
 * a bad escape, takes control characters and any bytes for text, and nests 1,000 deep. It also
 * gives no reason when it fails. */
#pragma once

#include "base/error.h"

/* A NUL must follow the bytes. Whether the tokens stand in a valid order is left to cJSON. */
bool json_check(Bytes bytes, Error *err);
/* Bounds the memory that the tree would take. It takes any bytes. */
bool json_check_value_count(Bytes bytes, Error *err);
/* Names the line and column of `at`. */
bool json_fail_at(Bytes bytes, const char *at, const char *problem, Error *err);
