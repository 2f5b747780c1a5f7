/* A package's index while a command changes it. It is split into shards once it is large. */
#pragma once

#include "publish/repository.h"

typedef struct {
    const char *name;
    Repository *repository;
    Index index; /* as it was opened or split, so change each version only once */
    Bytes bytes; /* as it is now; empty for a new package */
    bool is_changed;
} PackageDraft;

/* Splits a large index that an earlier qpkg wrote. Nothing lists the new files before a commit. */
bool package_draft_open(Repository *repository, const char *name, PackageDraft *draft, Error *err);
/* Splits it whatever its size. */
bool package_draft_split(PackageDraft *draft, Error *err);

/* Changes a list of builds, as format/index_edit.h does. */
typedef bool ListChange(Arena *arena, const void *state, Bytes list, Bytes *changed, Error *err);

/* Changes the list that holds that version's builds. It may hold others too, or be empty. */
bool package_draft_change(PackageDraft *draft, const Version *version, ListChange *change,
                          const void *state, Error *err);
/* Writes it as a target, if it has changed. */
bool package_draft_save(const PackageDraft *draft, Error *err);

/* Splits each large index that an earlier qpkg wrote. */
bool package_drafts_migrate(Repository *repository, Error *err);
