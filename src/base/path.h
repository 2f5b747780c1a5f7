/* Paths as text. They are UTF-8 with forward slashes on every platform. */
#pragma once

#include "base/text.h"

const char *path_join(Arena *arena, const char *folder, const char *name);
/* "." for a bare name. The root is its own parent. */
const char *path_parent(Arena *arena, const char *path);
const char *path_name(const char *path);
/* Of a path as users write it on any platform: with a slash, a backslash or a drive first. */
bool path_is_rooted(const char *path);
/* Whether `path` is that folder, or lies below it. */
bool path_is_within(const char *path, const char *folder);
/* `path` without `.` and `..`. NULL when it is absolute, or leads out of where it starts. */
const char *path_inside(Arena *arena, const char *path);
/* The way from the folder `from` to `to`. Both are absolute, with no `.` or `..` in them. */
const char *path_between(Arena *arena, const char *from, const char *to);
