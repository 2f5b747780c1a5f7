/* New files inherit their permissions from the folder, whoever makes them. */
#include "os/windows/win32.h"

#include <sddl.h>

PSID user_identifier(Arena *arena)
{
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return NULL;
    DWORD size = sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE;
    TOKEN_USER *user = arena_alloc(arena, size, 1);
    bool ok = GetTokenInformation(token, TokenUser, user, size, &size);
    CloseHandle(token);
    return ok ? user->User.Sid : NULL;
}

bool private_descriptor(Arena *arena, const char *inheritance, PSECURITY_DESCRIPTOR *descriptor)
{
    PSID user = user_identifier(arena);
    char *name;
    if (!user || !ConvertSidToStringSidA(user, &name))
        return false;
    const char *rules = text_format(arena, "D:P(A;%s;FA;;;%s)", inheritance, name);
    LocalFree(name);
    return ConvertStringSecurityDescriptorToSecurityDescriptorA(rules, SDDL_REVISION_1, descriptor,
                                                                NULL);
}

OsPermissions os_permit_like(const char *path)
{
    (void)path;
    return (OsPermissions){0};
}

void os_restore_permissions(OsPermissions earlier)
{
    (void)earlier;
}

void os_copy_permissions(const char *from, OsFile *to)
{
    (void)from;
    (void)to;
}

bool os_has_fewer_readers(const char *path, const char *model)
{
    (void)path;
    (void)model;
    return false;
}

bool os_add_readers(const char *path, const char *model, bool is_deep, Error *err)
{
    (void)path;
    (void)model;
    (void)is_deep;
    (void)err;
    return true;
}

bool os_is_executable(const char *path)
{
    (void)path;
    return false;
}

bool os_lacks_run_bit(const char *path)
{
    (void)path;
    return false;
}

bool os_make_executable(const char *path, Error *err)
{
    (void)path;
    (void)err;
    return true;
}
