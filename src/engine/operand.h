/* Parses the names and specs that a user types. A mistake in one is an ERROR_USAGE. */
#pragma once

#include "engine/context.h"

bool operand_spec(Arena *arena, const char *text, Spec *spec, Error *err);
/* Fails when `asked`, which holds the command's earlier SPECs, has that name already. */
bool operand_check_new(Wishes asked, const char *name, Error *err);
bool operand_name(Arena *arena, const char *text, const char **name, Error *err);
/* The installed build of that name. Fails with ERROR_NO_BUILD when there is none. */
bool operand_installed(const Context *context, const Generation *current, const char *name,
                       const Build **build, Error *err);
