/* Stamps, hard links and private folders. A file's names all share its access list. */
#include "os/sharing.h"

#include "base/path.h"
#include "os/windows/win32.h"

#define TICKS_FROM_1601_TO_1970 INT64_C(116444736000000000)
#define WRITING_RIGHTS                                                                             \
    (FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE | WRITE_DAC | WRITE_OWNER |   \
     GENERIC_WRITE | GENERIC_ALL)

static uint64_t nanoseconds_of(LARGE_INTEGER time)
{
    return time.QuadPart ? (uint64_t)(time.QuadPart - TICKS_FROM_1601_TO_1970) * 100 : 0;
}

static bool handle_stamp(HANDLE handle, OsStamp *stamp)
{
    BY_HANDLE_FILE_INFORMATION status;
    FILE_BASIC_INFO times;
    if (!GetFileInformationByHandle(handle, &status) ||
        !GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times) ||
        status.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT))
        return false;
    *stamp = (OsStamp){.device = status.dwVolumeSerialNumber,
                       .number = (uint64_t)status.nFileIndexHigh << 32 | status.nFileIndexLow,
                       .names = status.nNumberOfLinks,
                       .size = (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow,
                       .modified = nanoseconds_of(times.LastWriteTime),
                       .changed = nanoseconds_of(times.ChangeTime)};
    return true;
}

bool os_stamp(const char *path, OsStamp *stamp)
{
    HANDLE handle = entry_open(path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
    if (handle == INVALID_HANDLE_VALUE)
        return false;
    bool ok = handle_stamp(handle, stamp);
    CloseHandle(handle);
    return ok;
}

bool os_hard_link(const char *from, const char *to)
{
    Arena scratch = {0};
    bool ok = CreateHardLinkW(wide_from_path(&scratch, to), wide_from_path(&scratch, from), NULL);
    arena_release(&scratch);
    return ok;
}

bool os_clone(OsFile *from, OsFile *to)
{
    (void)from;
    (void)to;
    return false;
}

/* ---- Who may do what ---- */

typedef struct {
    PSID owner;
    ACL *rules;
    DWORD attributes;
} Access;

static bool access_read(Arena *arena, const char *path, Access *access)
{
    const wchar_t *wide = wide_from_path(arena, path);
    SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    DWORD size = 0;
    BOOL has_rules, is_default;
    GetFileSecurityW(wide, parts, NULL, 0, &size);
    PSECURITY_DESCRIPTOR descriptor = arena_alloc(arena, size + 1, 1);
    access->attributes = GetFileAttributesW(wide);
    return GetFileSecurityW(wide, parts, descriptor, size, &size) &&
           GetSecurityDescriptorOwner(descriptor, &access->owner, &is_default) && access->owner &&
           GetSecurityDescriptorDacl(descriptor, &has_rules, &access->rules, &is_default) &&
           has_rules && access->rules;
}

/* Administrators can write anywhere, and own what an elevated process makes. */
static bool is_trusted(PSID who, PSID user)
{
    return EqualSid(who, user) || IsWellKnownSid(who, WinLocalSystemSid) ||
           IsWellKnownSid(who, WinBuiltinAdministratorsSid);
}

static bool lets_others_write(Arena *arena, const Access *access)
{
    PSID user = user_identifier(arena);
    if (!user || !is_trusted(access->owner, user))
        return true;
    for (DWORD i = 0; i < access->rules->AceCount; i++) {
        ACCESS_ALLOWED_ACE *rule;
        if (!GetAce(access->rules, i, (void **)&rule))
            return true;
        if (rule->Header.AceType == ACCESS_DENIED_ACE_TYPE ||
            rule->Header.AceFlags & INHERIT_ONLY_ACE || !(rule->Mask & WRITING_RIGHTS))
            continue;
        if (rule->Header.AceType != ACCESS_ALLOWED_ACE_TYPE || !is_trusted(&rule->SidStart, user))
            return true;
    }
    return false;
}

static Bytes rules_bytes(const Access *access)
{
    return (Bytes){(const char *)access->rules, access->rules->AclSize};
}

bool os_may_stand_in(const char *path, const char *model, bool is_executable)
{
    (void)is_executable;
    Arena scratch = {0};
    Access access, wanted;
    bool may = access_read(&scratch, path, &access) && access_read(&scratch, model, &wanted) &&
               !(access.attributes & FILE_ATTRIBUTE_READONLY) &&
               bytes_equal(rules_bytes(&access), rules_bytes(&wanted)) &&
               !lets_others_write(&scratch, &access);
    arena_release(&scratch);
    return may;
}

bool os_is_private(const char *path)
{
    Arena scratch = {0};
    Access access;
    bool is_private = access_read(&scratch, path, &access) &&
                      !(access.attributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
                      !lets_others_write(&scratch, &access);
    arena_release(&scratch);
    return is_private;
}

bool os_make_private_folder(const char *path)
{
    Arena scratch = {0};
    Error ignored;
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    if (!os_is_folder(path) && os_make_lasting_folders(path_parent(&scratch, path), &ignored) &&
        private_descriptor(&scratch, "OICI", &security.lpSecurityDescriptor))
        CreateDirectoryW(wide_from_path(&scratch, path), &security);
    LocalFree(security.lpSecurityDescriptor);
    arena_release(&scratch);
    return os_is_folder(path) && os_is_private(path);
}
