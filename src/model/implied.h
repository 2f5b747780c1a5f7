/* Facts that follow from others, in a host that somebody describes. */
#pragma once

#include "base/error.h"
#include "base/event.h"
#include "model/host.h"

/* For a profile: adds what its torch's version says, and fails where a fact contradicts that. */
bool implied_complete(Arena *arena, Host *host, Error *err);
/* For `host`, which was `before` until the facts named in `changed` were set. Of the others, those
 * that went with the old values are brought in line. */
bool implied_update(Arena *arena, const Host *before, TextList changed, Host *host,
                    const Events *events, Error *err);
/* For a profile that qpkg 0.1.0 may have stored: torch's label wins over the other facts. */
void implied_correct(Arena *arena, Host *host);
/* Fails for a label that is meant to name a CUDA and names none, as `+cu1211`. */
bool implied_check_label(Arena *arena, const Host *host, Error *err);
