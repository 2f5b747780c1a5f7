/* `qpkg install -r`: installs what the registries have of a `requirements.txt` or `pyproject.toml`.
 */
#pragma once

#include "engine/apply.h"
#include "engine/pip_share.h"

/* One change, with the request's own operands. If a registry has a name and none of its builds
 * fits, this fails: pip would otherwise compile the package. */
bool op_install_requirements(Context *context, const ChangeRequest *request, TextList paths,
                             ChangeReport *report, PipShares *shares, Error *err);
