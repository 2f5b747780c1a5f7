#include "format/recording.h"

#include "format/reader.h"

bool recording_parse(Arena *arena, Bytes bytes, Recording *recording, Error *err)
{
    Reader reader = reader_open_format(arena, bytes, err);
    const Json *root = reader.root;
    *recording = (Recording){.name = read_text(&reader, root, "name", REQUIRED)};
    recording->problem = read_text(&reader, root, "problem", OPTIONAL);
    recording->is_outside_release = read_flag(&reader, root, "outside_release", OPTIONAL);
    if (recording->problem)
        return reader.ok;
    recording->fingerprints = read_texts(&reader, root, "fingerprints", REQUIRED);
    if (recording->fingerprints.count == 0)
        reader_fail(&reader, root, "has no fingerprint");
    const Json *files = read_member(&reader, root, "files", JSON_OBJECT, REQUIRED);
    FOR_EACH_MEMBER (file, files)
        LIST_PUSH(
            arena, &recording->files,
            (RecordedFile){json_key(file), json_as_text(reader_expect(&reader, file, JSON_TEXT))});
    recording->sources = read_texts(&reader, root, "sources", REQUIRED);
    recording->include = read_texts(&reader, root, "include", REQUIRED);
    recording->unreached = read_texts(&reader, root, "unreached", REQUIRED);
    recording->flags = read_texts(&reader, root, "flags", REQUIRED);
    recording->cuda_flags = read_texts(&reader, root, "cuda_flags", REQUIRED);
    recording->link_flags = read_texts(&reader, root, "link_flags", REQUIRED);
    recording->importers = read_texts(&reader, root, "importers", REQUIRED);
    recording->is_msvc = read_flag(&reader, root, "msvc", REQUIRED);
    recording->is_python_module = read_flag(&reader, root, "python_module", REQUIRED);
    recording->uses_cuda = read_flag(&reader, root, "cuda", REQUIRED);
    return reader.ok;
}
