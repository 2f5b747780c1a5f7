/* Stands in for the BEAM on Windows, with the types of the real `erl_nif.h`: loads the NIF at the
 * path in the first argument as the VM does, and has it round two numbers. */
#define STATIC_ERLANG_NIF
#include <erl_nif.h>
#include <stdint.h>
#include <stdio.h>
#include <windows.h>

static ErlNifBinary binaries[4];
static float rounded[2];

static int inspect_binary(ErlNifEnv *env, ERL_NIF_TERM term, ErlNifBinary *binary)
{
    (void)env;
    *binary = binaries[term];
    return 1;
}

static unsigned char *make_new_binary(ErlNifEnv *env, size_t size, ERL_NIF_TERM *term)
{
    (void)env;
    *term = size;
    return (unsigned char *)rounded;
}

static ERL_NIF_TERM make_int(ErlNifEnv *env, int number)
{
    (void)env;
    return 100 + (ERL_NIF_TERM)number;
}

static ERL_NIF_TERM make_badarg(ErlNifEnv *env)
{
    (void)env;
    return 99;
}

int wmain(int count, wchar_t **arguments)
{
    HMODULE library = LoadLibraryExW(arguments[count - 1], NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
    if (!library)
        return 2;
    TWinDynNifCallbacks table = {.enif_inspect_binary = inspect_binary,
                                 .enif_make_new_binary = make_new_binary,
                                 .enif_make_int = make_int,
                                 .enif_make_badarg = make_badarg};
    const ErlNifEntry *entry =
        ((ErlNifEntry * (*)(TWinDynNifCallbacks *)) GetProcAddress(library, "nif_init"))(&table);
    if (entry->sizeof_ErlNifResourceTypeInit != sizeof(ErlNifResourceTypeInit) ||
        entry->funcs[1].flags != ERL_NIF_DIRTY_JOB_CPU_BOUND)
        return 3;
    printf("%s %d.%d %s %s\n", entry->name, entry->major, entry->minor, entry->vm_variant,
           entry->min_erts);

    float values[] = {1.3F, 500};
    /* The settings end with the types, float32, and the shape, 1 by 2. */
    int32_t fp8_e5m2[22] = {1, 0, 0, 5, 2, [7] = 1, 1, [14] = 1, [16] = 2};
    int32_t too_wide[22] = {1, 0, 0, 9, 2, [7] = 1, 1, [14] = 1, [16] = 2};
    binaries[1] = (ErlNifBinary){sizeof values, (unsigned char *)values};
    binaries[2] = (ErlNifBinary){sizeof fp8_e5m2, (unsigned char *)fp8_e5m2};
    binaries[3] = (ErlNifBinary){sizeof too_wide, (unsigned char *)too_wide};
    for (ERL_NIF_TERM settings = 1; settings <= 3; settings++)
        printf("%d ", (int)entry->funcs[0].fptr(NULL, 3, (ERL_NIF_TERM[]){settings, 0, 1}));
    printf("%g %g\n", rounded[0], rounded[1]);
    return 0;
}
