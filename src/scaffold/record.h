/* Runs a command under the recorder, and collects the calls that it has noted. */
#pragma once

#include "scaffold/scaffold.h"

typedef struct {
    TextList command;
    TextList gpus; /* it runs once as on each of these, and then compiles nothing */
    bool skips_compiling;
} RecordOptions;

/* Makes a recipe of all that the command gives to torch's `load` and `load_inline`. With a
 * `folder`, the files are what changes in the recipe there: new folders, and last its
 * `recipe.json`. */
bool record_command(Scaffold *scaffold, const RecordOptions *options, const char *folder,
                    Error *err);
