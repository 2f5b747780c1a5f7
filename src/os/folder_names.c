#include "os/os.h"

typedef struct {
    Arena *arena;
    TextList *names;
} NameList;

static void name_add(void *state, const char *name)
{
    const NameList *list = state;
    LIST_PUSH(list->arena, list->names, text_copy(list->arena, name));
}

bool os_list_folder(Arena *arena, const char *path, TextList *names, Error *err)
{
    *names = (TextList){0};
    bool ok = os_visit_folder(path, name_add, &(NameList){arena, names}, err);
    text_list_sort(names);
    return ok;
}

TextList os_folder_names(Arena *arena, const char *path)
{
    TextList names;
    Error ignored;
    return os_list_folder(arena, path, &names, &ignored) ? names : (TextList){0};
}
