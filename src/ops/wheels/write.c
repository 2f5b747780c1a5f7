#include "ops/wheels/write.h"

#include "engine/obtain.h"
#include "format/wheel.h"
#include "format/wheel_metadata.h"

#include <string.h>

typedef struct {
    WheelWriter *wheel;
    const WheelPlan *plan;
    const WheelPart *part;
} PartCopy;

static bool file_amend(const PartCopy *copy, Archive *archive, const WheelFile *file, Error *err)
{
    Arena *arena = &copy->wheel->arena;
    const WheelPlan *plan = copy->plan;
    Buffer own = {.arena = arena};
    if (file->file->size > METADATA_SIZE_LIMIT)
        return fail(err, "`%s` is larger than the limit of 16 MiB", file->file->path);
    if (!archive_copy_file(archive, file->file, sink_into_buffer(&own), err))
        return false;
    /* A group may be named only once. */
    if (file->amendment == AMEND_ENTRY_POINTS && plan->entry_points &&
        !strstr(buffer_text(&own), "[pyinstaller40]"))
        buffer_format(&own, "\n%s", plan->entry_points);
    Bytes contents = buffer_bytes(&own);
    if (file->amendment == AMEND_METADATA)
        contents = wheel_metadata_amend(arena, contents, plan->version, plan->requires_dist);
    return wheel_add_file(copy->wheel, (NamedFile){file->path, contents}, err);
}

static bool file_copy(const PartCopy *copy, Archive *archive, const WheelFile *file, Error *err)
{
    const PackageFile *listed = file->file;
    if (!wheel_begin_file(copy->wheel, file->path, listed->size, listed->is_executable, err) ||
        !archive_copy_file(archive, listed, sink_into_wheel(copy->wheel), err))
        return false;
    wheel_end_file(copy->wheel, file->path, listed->size);
    return true;
}

/* It reads the archive to its end, so that every byte is verified. */
static bool part_copy(void *state, Archive *archive, Error *err)
{
    const PartCopy *copy = state;
    size_t done = 0;
    for (const PackageFile *file; archive_next_file(archive, &file, err);) {
        if (!file)
            return true;
        const WheelFile *next = &copy->part->files.items[done];
        if (done == copy->part->files.count || !text_equal(file->path, next->file->path))
            continue;
        if (!(next->amendment == AMEND_NOTHING ? file_copy : file_amend)(copy, archive, next, err))
            return false;
        done++;
    }
    return false;
}

static bool wheel_fill(const Resolver *resolver, const WheelPlan *plan, WheelWriter *wheel,
                       Error *err)
{
    FOR_EACH (const WheelPart, part, plan->parts) {
        ArchiveConsumer copier = {part_copy, &(PartCopy){wheel, plan, part},
                                  .allows_read_ahead = true};
        Manifest manifest;
        if (obtain_archive(resolver, part->build, copier, &manifest, err))
            continue;
        return part->build != plan->build &&
               fail_while(err, "could not copy the libraries of %s",
                          build_title(resolver->context->arena, part->build));
    }
    FOR_EACH (const NamedFile, file, plan->added)
        if (!wheel_add_file(wheel, *file, err))
            return false;
    return wheel_finish(wheel, plan->dist_info, plan->tag, err);
}

static bool file_fill(const Resolver *resolver, const WheelPlan *plan, OsFile *file, Error *err)
{
    WheelWriter wheel;
    if (!wheel_open(&wheel, sink_into_file(file), err))
        return false;
    bool ok = wheel_fill(resolver, plan, &wheel, err);
    wheel_close(&wheel);
    return ok;
}

bool wheel_write(const Resolver *resolver, const WheelPlan *plan, const char *path, Error *err)
{
    OsFile file;
    if (!os_create(path, OS_SHARED, &file, err))
        return false;
    bool ok = file_fill(resolver, plan, &file, err) && os_flush(&file, err);
    os_close(&file);
    return ok;
}
