/* What keeps Python from importing packages that are installed, as far as files tell it. */
#pragma once

#include "engine/context.h"

typedef struct {
    const char *cause, *remedy;
    bool may_be_meant; /* some users arrange it so on purpose */
    /* The one package that it hides, or NULL. */
    const Build *hidden;
} Obstacle;

typedef LIST(Obstacle) Obstacles;

Obstacles visibility_check(const Context *context, const Generation *installed);
/* Emits a warning for each. */
void visibility_warn(const Context *context, const Generation *installed);
