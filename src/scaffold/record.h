/* Runs a command under the recorder, and collects the calls that it has noted. */
#pragma once

#include "scaffold/scaffold.h"

/* Makes a recipe of all that the scaffold's command gives to torch's `load` and `load_inline`. */
bool record_command(Scaffold *scaffold, Error *err);
