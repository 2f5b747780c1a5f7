/* The one file that says what an environment holds. It is lines of tab-separated fields, so that
 * Python can read it without importing anything. In site-packages it is a `.pth` file: those lines
 * are comments there, and each package's folder follows on a line of its own. */
#pragma once

#include "model/environment.h"
#include "model/plan.h"

#define PACKAGES_FOLDER "packages"
#define VIEW_NAME "view"
/* In site-packages. The loader knows both names. */
#define SITE_STORE_NAME "_qpkg"
#define SITE_VIEW_NAME "qpkg-packages.pth"
#define VIEW_SIZE_LIMIT (64 * MIB)

/* Where a build is unpacked, relative to the environment's folder. */
const char *view_package_folder(Arena *arena, const Build *build);
/* Where it is used from, among those builds: a folder of its own when it borrows libraries. */
const char *view_folder_in_use(Arena *arena, Builds builds, const Build *build);
/* NAME, of `NAME-DIGEST`. NULL for a folder that is named otherwise. */
const char *view_name_in_folder(Arena *arena, const char *folder);
/* A borrower's folder without its `-LENDERS`, and any other as it is. */
const char *view_without_lenders(Arena *arena, const char *folder);

/* Takes either form. */
bool view_parse(Arena *arena, Bytes bytes, Generation *generation, Error *err);
Bytes view_print(Arena *arena, const Generation *generation);
/* In the form that the environment's view has. */
Bytes view_print_for(Arena *arena, const Environment *environment, const Generation *generation);
/* What the loader needs of a wheel's build, as a SITE_VIEW_NAME. Its modules lie in `folder`, which
 * is relative to that file. */
Bytes view_print_pth(Arena *arena, const Build *build, const char *folder);
