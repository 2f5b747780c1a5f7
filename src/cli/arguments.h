/* From the command line to an Invocation. Options may stand anywhere, until a `--`. */
#pragma once

#include "cli/command.h"

/* `invocation` comes with its arena and groups. With no command, or with `--help`, it is `help`. */
bool arguments_parse(TextList arguments, Invocation *invocation, Error *err);
