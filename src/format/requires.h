/* Checks and normalises the facts that people type in a recipe or a matrix. */
#pragma once

#include "format/reader.h"
#include "model/normalise.h"
#include "model/requirement.h"

/* Gives each value of `needs`, which were read from `object`, qpkg's own spelling. A value that no
 * machine has is a fault. */
void requires_normalise(Reader *reader, const Json *object, Requirements needs);
/* The same for a list of nvcc's targets, read from `at`. */
void requires_normalise_targets(Reader *reader, const Json *at, TextList targets);
/* The same for a text that `object` must have. */
const char *requires_read_fact(Reader *reader, const Json *object, const char *key,
                               Normaliser *normalise, const char *example);
