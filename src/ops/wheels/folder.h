/* The user's folder of wheels. They are written in a draft folder within it, and move out of that
 * when all are whole. No file that is there is ever replaced. */
#pragma once

#include "os/os.h"

typedef struct {
    Arena *arena;
    const char *path, *drafts;
    bool is_new;
} WheelFolder;

bool wheel_folder_open(Arena *arena, const char *path, WheelFolder *folder, Error *err);
/* Moves none of these drafts if other contents have the name of one. */
bool wheel_folder_commit(const WheelFolder *folder, TextList names, Error *err);
/* Removes the drafts, and the folder itself if it is new and has got no wheel. */
void wheel_folder_close(const WheelFolder *folder);
