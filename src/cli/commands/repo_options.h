/* The options that `publish` and the `repo` commands share, and what they all report. */
#pragma once

#include "cli/command.h"
#include "ops/publish.h"

enum { LIFETIME_LIMIT_DAYS = 36500 };

bool repo_options_read(const Invocation *invocation, PublishOptions *options, Error *err);

/* Says when it expires, and gives that and its fingerprint as JSON. */
Json *repo_report_publication(Arena *arena, const Publication *publication);
