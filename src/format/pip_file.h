/* What a `requirements.txt` or a `pyproject.toml` asks for. */
#pragma once

#include "format/pip_requirement.h"

/* `-r PATH` or `-c PATH` */
typedef struct {
    const char *path; /* as written */
    int line;
    bool has_constraints;
} PipInclude;

/* Something that the file has and qpkg does not read. */
typedef struct {
    const char *sentence;
    bool is_needed; /* a plain `pip install` may read it */
} PipOmission;

typedef struct {
    PipRequirements requirements;
    LIST(PipInclude) includes;
    LIST(PipOmission) omissions;
    bool has_hashes;
} PipFile;

/* Lines end in a line feed alone. The first expands `${VARIABLE}`, as pip does. */
bool requirements_txt_parse(Arena *arena, const char *text, PipFile *file, Error *err);
bool pyproject_parse(Arena *arena, const char *text, PipFile *file, Error *err);
