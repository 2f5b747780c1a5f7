#include "probe/probe.h"

#include "os/machine.h"
#include "probe/facts.h"
#include "probe/python.h"

bool probe_host(Arena *arena, const Environment *environment, const char *cache_folder, Host *host,
                Error *err)
{
    Library program;
    if (!library_read_program(arena, environment->python, &program, err))
        return false;
    OsRuntimes runtimes = os_runtimes(arena);
    *host = (Host){
        .os = program.binary.os,
        .arch = program.binary.arch,
        .cpu = os_cpu_features(arena),
        .macos = runtimes.macos,
    };
    if (environment->python) {
        PythonAbi abi;
        if (!python_find_abi(arena, environment->python, &abi, err))
            return false;
        host->python_abi = python_abi_tag(arena, abi);
    }
    libc_probe(arena, &program, host);
    cuda_probe(arena, cache_folder, host);
    return torch_probe(arena, environment, &program, host, err);
}
