/* What the commands that keep a registry have in common. */
#pragma once

#include "cli/command.h"
#include "ops/publish.h"

enum { LIFETIME_LIMIT_DAYS = 36500 };

/* Leaves `*number` alone when the option was not given. */
bool option_number(const Invocation *invocation, OptionId option, int64_t least, int64_t most,
                   int64_t *number, Error *err);
bool repo_options_read(const Invocation *invocation, PublishOptions *options, Error *err);

/* Says when it expires, and gives that and its fingerprint as JSON. */
Json *publication_tell(Arena *arena, const Publication *publication);
