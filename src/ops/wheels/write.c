#include "ops/wheels/write.h"

#include "engine/obtain.h"
#include "format/wheel.h"

typedef struct {
    WheelWriter *wheel;
    const WheelPart *part;
} PartCopy;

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
        if (!wheel_begin_file(copy->wheel, next->path, file->size, err) ||
            !archive_copy_file(archive, file, sink_into_wheel(copy->wheel), err))
            return false;
        wheel_end_file(copy->wheel, next->path, file->size);
        done++;
    }
    return false;
}

static bool wheel_fill(const Resolver *resolver, const WheelPlan *plan, WheelWriter *wheel,
                       Error *err)
{
    FOR_EACH (const WheelPart, part, plan->parts) {
        ArchiveConsumer copier = {part_copy, &(PartCopy){wheel, part}, .allows_read_ahead = true};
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
