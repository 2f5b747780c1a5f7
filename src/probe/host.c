#include "probe/probe.h"

#include "os/machine.h"
#include "probe/beam.h"
#include "probe/facts.h"

/* A plain prefix may be for C programs, so there an `erl` that does not work counts as none. */
static bool beam_find(Arena *arena, const Environment *environment, Beam *beam, Error *err)
{
    if (environment->erl && beam_describe(arena, environment->erl, beam, err))
        return true;
    *beam = (Beam){0};
    if (!environment->mix_project)
        return true;
    if (environment->erl)
        return fail_while(err, "could not ask the Erlang VM of `%s`", environment->label);
    error_set(err, ERROR_OTHER, "`%s` makes this a Mix project, and there is no `erl` on PATH",
              environment->label);
    return fail_with_hint(err, "put Erlang's `bin` on PATH, or choose another environment with "
                               "`--python PATH` or `--prefix DIR`");
}

bool probe_host(Arena *arena, const Environment *environment, const char *cache_folder, Host *host,
                Error *err)
{
    Library program;
    Beam beam;
    if (!beam_find(arena, environment, &beam, err) ||
        !library_read_program(arena, beam.program ? beam.program : environment->python, &program,
                              err))
        return false;
    *host = (Host){
        .os = program.binary.os,
        .arch = program.binary.arch,
        .cpu = os_cpu_features(arena),
        .python_abi = environment->python_abi,
        .nif = beam.nif,
        .macos = os_macos_version(arena),
    };
    libc_probe(arena, &program, host);
    cuda_probe(arena, cache_folder, host);
    return torch_probe(arena, environment, &program, host, err);
}
