/* pip's configuration files, as Python's configparser reads them. */
#pragma once

#include "base/text.h"

/* NULL when the section does not set it. `key` is in lower case, with dashes. The lines of a value
 * have a space between them. */
const char *pip_config_value(Arena *arena, const char *text, const char *section, const char *key);
