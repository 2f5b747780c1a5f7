/* Checks on a folder that is to be served. It holds a registry, and may hold other files too. */
#pragma once

#include "os/os.h"

/* Fails when the folder holds a private key, at any depth or behind a link. */
bool served_folder_check_secrets(const char *folder, Error *err);
/* Says that a page was left as it is, because qpkg did not write it. */
void served_folder_warn_kept_page(const Events *events, const char *location, const char *page);
