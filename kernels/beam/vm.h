/* What the NIF uses of the BEAM's interface, version 2.16, so that building needs no Erlang. The
 * tests hold it against `erl_nif.h`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { VM_MAJOR = 2, VM_MINOR = 16, VM_DIRTY_CPU = 1 };
#define VM_OLDEST "erts-12.0"
#define VM_VARIANT "beam.vanilla"
#define VM_RESOURCE_TYPE_SIZE (5 * sizeof(void *))

typedef uintptr_t VmTerm;
typedef struct VmCall VmCall;

typedef struct {
    size_t size;
    unsigned char *data;
    void *reserved[3];
} VmBinary;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the layout is the VM's. */
typedef struct {
    const char *name;
    unsigned arity;
    VmTerm (*run)(VmCall *call, int count, const VmTerm arguments[]);
    unsigned flags;
} VmFunction;

typedef struct {
    int major, minor;
    const char *module;
    int function_count;
    const VmFunction *functions;
    int (*load)(VmCall *call, void **state, VmTerm options);
    int (*reload)(VmCall *call, void **state, VmTerm options);
    int (*upgrade)(VmCall *call, void **state, void **old_state, VmTerm options);
    void (*unload)(VmCall *call, void *state);
    const char *variant;
    unsigned options;
    size_t resource_type_size;
    const char *oldest;
} VmEntry;

typedef int VmInspectBinary(VmCall *call, VmTerm term, VmBinary *binary);
typedef VmTerm VmMakeBadarg(VmCall *call);
typedef VmTerm VmMakeInt(VmCall *call, int number);
typedef unsigned char *VmMakeNewBinary(VmCall *call, size_t size, VmTerm *term);

/* On Windows the VM exports nothing, and hands a NIF a table of functions. These are their places.
 */
enum {
    VM_INSPECT_BINARY = 6,
    VM_MAKE_BADARG = 18,
    VM_MAKE_INT = 19,
    VM_MAKE_NEW_BINARY = 81,
};
