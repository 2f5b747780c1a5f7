#include "probe/python.h"

static bool check_age(const Python *python, Error *err)
{
    if (python->abi.major > 3 || (python->abi.major == 3 && python->abi.minor >= 8))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is Python %d.%d, and qpkg needs 3.8 or later",
              python->program, python->abi.major, python->abi.minor);
    return fail_with_hint(err, "choose a newer one with `--python PATH`");
}

bool python_describe(Arena *arena, const char *program, Python *python, Error *err)
{
    if (python_read(arena, program, python) || python_recall(arena, program, python))
        return check_age(python, err);
    if (!python_ask(arena, program, python, err) || !check_age(python, err))
        return false;
    python_remember(arena, program, *python);
    return true;
}

const char *python_abi_tag(Arena *arena, PythonAbi abi)
{
    return text_format(arena, "cp%d%d%s%s", abi.major, abi.minor, abi.free_threaded ? "t" : "",
                       abi.debug ? "d" : "");
}
