/* `qpkg publish` and the `repo` commands: loads their keys, and calls publish/. */
#pragma once

#include "engine/context.h"
#include "publish/publish.h"
#include "publish/repository_check.h"
#include "publish/retire.h"
#include "publish/yank.h"

/* Keys are given by their sources, as engine/keys.h takes them. */
typedef struct {
    const char *folder;
    const char *fingerprint; /* may be NULL */
    TextList keys, root_keys;
    TextList builders;     /* `PUB`, or `PUB=NAME,NAME` */
    int64_t lifetime_days; /* 0 leaves it as it is */
    TextList archives;

    /* For a rotation. What is empty or 0 stays as it is. */
    TextList new_keys, new_root_keys;
    int64_t threshold, root_threshold;
    TextList retired_builders, removed_builders; /* public keys, or their ids */
} PublishOptions;

bool op_repo_init(Context *context, const PublishOptions *options, Publication *publication,
                  Error *err);
bool op_publish(Context *context, const PublishOptions *options, PublishedList *published,
                Publication *publication, Error *err);
bool op_repo_yank(Context *context, const PublishOptions *options, const Yank *yank, Builds *builds,
                  Publication *publication, Error *err);
bool op_repo_retire(Context *context, const PublishOptions *options, const Spec *spec,
                    bool is_dry_run, Retirement *retirement, Publication *publication, Error *err);
/* One that changes nothing is a renewal. `*after` is closed, and shows who may now sign. */
bool op_repo_rotate(Context *context, const PublishOptions *options, Repository *after, Error *err);
/* Fails only when the metadata cannot be verified at all. */
bool op_repo_check(Context *context, const PublishOptions *options, int64_t days,
                   Repository *repository, CheckReport *report, Error *err);
