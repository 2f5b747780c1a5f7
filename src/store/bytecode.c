#include "store/bytecode.h"

#include "base/path.h"
#include "wrap/crypto.h"

#include <string.h>

/* PEP 552: the magic number and no flags, and then the source's time and size. */
enum { STAMP_OFFSET = 8, HEADER_SIZE = 16 };

/* importlib.util has the same number, and takes as long to import as Python to start. */
static const char script[] =
    "import marshal, sys\n"
    "from _frozen_importlib_external import MAGIC_NUMBER\n"
    "code = marshal.dumps(compile(sys.argv[1], '', 'exec'))\n"
    "print(sys.implementation.cache_tag, (MAGIC_NUMBER + bytes(12) + code).hex())\n";

static void python_run(void *state)
{
    Bytecode *bytecode = state;
    Error ignored;
    if (!os_run(&bytecode->arena, &bytecode->command, &bytecode->outcome, &ignored))
        bytecode->outcome.exit_code = 1;
}

void bytecode_begin(Bytecode *bytecode, const char *python, Bytes source)
{
    const char *text = text_slice(&bytecode->arena, source.data, source.size);
    const char *const words[] = {python, "-I", "-S", "-c", script, text};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        LIST_PUSH(&bytecode->arena, &bytecode->command.arguments, words[i]);
    bytecode->command.timeout_ms = 10000;
    bytecode->thread = (OsThread){python_run, .state = bytecode};
    bytecode->is_begun = true;
    bytecode->is_running = os_start_thread(&bytecode->thread);
}

static void python_await(Bytecode *bytecode)
{
    if (bytecode->is_running)
        os_join_thread(&bytecode->thread);
    bytecode->is_running = false;
}

void bytecode_install(Bytecode *bytecode, const char *path)
{
    Arena *arena = &bytecode->arena;
    python_await(bytecode);
    if (bytecode->outcome.exit_code != 0 || !bytecode->outcome.output)
        return;
    TextList answer = text_split(arena, text_trim(arena, bytecode->outcome.output), ' ');
    size_t size = answer.count == 2 ? strlen(answer.items[1]) / 2 : 0;
    uint8_t *code = arena_alloc(arena, size, 1);
    if (size <= HEADER_SIZE || !hex_decode(answer.items[1], code, size))
        return;
    OsEntry source = os_look(path);
    uint64_t stamp = (uint32_t)source.modified | source.size << 32;
    for (int i = 0; i < HEADER_SIZE - STAMP_OFFSET; i++)
        code[STAMP_OFFSET + i] = (uint8_t)(stamp >> 8 * i);
    const char *folder = path_join(arena, path_parent(arena, path), "__pycache__");
    Error ignored;
    if (os_make_folders(folder, &ignored))
        os_replace_file(text_format(arena, "%s/__init__.%s.pyc", folder, answer.items[0]),
                        (Bytes){(const char *)code, size}, &ignored);
}

void bytecode_release(Bytecode *bytecode)
{
    python_await(bytecode);
    arena_release(&bytecode->arena);
}
