/* Reads ELF as the dynamic loader does: from the program headers and the dynamic segment. */
#include "binary/readers.h"

#include <inttypes.h>
#include <string.h>

enum { SEGMENT_LOAD = 1, SEGMENT_DYNAMIC = 2, SEGMENT_LOADER = 3, SEGMENT_STACK = 0x6474E551 };
enum { SECTION_DYNAMIC_SYMBOLS = 11 };
enum { BINDING_LOCAL = 0, BINDING_WEAK = 2 };
enum { VERSION_INDEXES = 0x8000, VERSION_IS_WEAK = 2, VERSION_IS_FILE_NAME = 1 };
enum {
    TAG_END = 0,
    TAG_NEEDED = 1,
    TAG_HASH = 4,
    TAG_STRINGS = 5,
    TAG_SYMBOLS = 6,
    TAG_RPATH = 15,
    TAG_RUNPATH = 29,
    TAG_GNU_HASH = 0x6FFFFEF5,
    TAG_SYMBOL_VERSIONS = 0x6FFFFFF0,
    TAG_VERSIONS_DEFINED = 0x6FFFFFFC,
    TAG_VERSIONS_NEEDED = 0x6FFFFFFE,
};

typedef struct {
    Scanner *scanner;
    Binary *binary;
    unsigned word; /* 4 or 8 bytes */
    Segments loaded;
    Segment dynamic;
    uint64_t strings;
    SymbolVersion *version_by_index; /* only when symbols are read */
} Elf;

static uint64_t number_at(const Elf *elf, uint64_t offset, unsigned size)
{
    return scanner_number(elf->scanner, offset, size);
}

/* A field that lies elsewhere in a 32-bit file than in a 64-bit one. */
static uint64_t field_at(const Elf *elf, uint64_t start, unsigned narrow, unsigned wide,
                         unsigned size)
{
    return number_at(elf, start + (elf->word == 4 ? narrow : wide), size);
}

static const char *string_at(const Elf *elf, uint64_t index)
{
    return scanner_text(elf->scanner, elf->strings + index);
}

static const char *arch_name(const Elf *elf)
{
    static const struct {
        unsigned machine, word;
        const char *name;
    } arches[] = {{3, 4, "x86"},       {62, 8, "x86_64"}, {183, 8, "aarch64"},
                  {40, 4, "arm"},      {21, 8, "ppc64"},  {22, 8, "s390x"},
                  {243, 8, "riscv64"}, {190, 8, "cuda"},  {224, 8, "amdgpu"}};
    uint64_t machine = number_at(elf, 18, 2);
    if (machine == 21 && !elf->scanner->big_endian)
        return "ppc64le";
    for (size_t i = 0; i < COUNT_OF(arches); i++)
        if (arches[i].machine == machine && arches[i].word == elf->word)
            return arches[i].name;
    return text_format(elf->scanner->arena, "elf%u-machine-%" PRIu64, elf->word * 8, machine);
}

static void segment_read(Elf *elf, uint64_t at)
{
    uint64_t type = number_at(elf, at, 4);
    Segment segment = {.offset = field_at(elf, at, 4, 8, elf->word),
                       .address = field_at(elf, at, 8, 16, elf->word),
                       .size = field_at(elf, at, 16, 32, elf->word)};
    if (type == SEGMENT_LOAD && !scanner_holds(elf->scanner, segment.offset, segment.size))
        elf->scanner->damaged = true;
    else if (type == SEGMENT_LOAD)
        LIST_PUSH(elf->scanner->arena, &elf->loaded, segment);
    else if (type == SEGMENT_DYNAMIC)
        elf->dynamic = segment;
    else if (type == SEGMENT_LOADER && segment.size)
        elf->binary->loader = scanner_text(elf->scanner, segment.offset);
    else if (type == SEGMENT_STACK)
        elf->binary->executable_stack = field_at(elf, at, 24, 4, 4) & 1;
}

static void segments_read(Elf *elf)
{
    uint64_t table = field_at(elf, 0, 28, 32, elf->word);
    uint64_t stride = field_at(elf, 0, 42, 54, 2), count = field_at(elf, 0, 44, 56, 2);
    /* On x86, glibc gives an executable stack to a file that does not say otherwise. */
    elf->binary->executable_stack = count && text_starts_with(elf->binary->arch, "x86");
    for (uint64_t i = 0; i < count && !elf->scanner->damaged; i++)
        segment_read(elf, table + i * stride);
}

/* False past the last entry of the dynamic segment. */
static bool dynamic_entry(const Elf *elf, uint64_t index, uint64_t *tag, uint64_t *value)
{
    uint64_t stride = (uint64_t)elf->word * 2, at = elf->dynamic.offset + index * stride;
    if (index >= elf->dynamic.size / stride)
        return false;
    *tag = number_at(elf, at, elf->word);
    *value = number_at(elf, at + elf->word, elf->word);
    return *tag != TAG_END;
}

/* Where in the file the table with that tag lies, or 0 when there is none. */
static uint64_t table_offset(const Elf *elf, uint64_t sought)
{
    for (uint64_t i = 0, tag, address; dynamic_entry(elf, i, &tag, &address); i++)
        if (tag == sought)
            return scanner_locate(elf->scanner, elf->loaded, address);
    return 0;
}

/* An empty part stays: to the loader it means the current folder. */
static TextList run_paths_split(Arena *arena, const char *text)
{
    TextList paths = {0};
    for (bool more = *text != '\0'; more;) {
        size_t length = strcspn(text, ":");
        LIST_PUSH(arena, &paths, length ? text_slice(arena, text, length) : ".");
        more = text[length] != '\0';
        text += length + 1;
    }
    return paths;
}

static void names_read(const Elf *elf)
{
    Binary *binary = elf->binary;
    const char *rpath = "", *runpath = NULL;
    for (uint64_t i = 0, tag, value; dynamic_entry(elf, i, &tag, &value); i++) {
        if (tag == TAG_NEEDED)
            LIST_PUSH(elf->scanner->arena, &binary->needed, string_at(elf, value));
        else if (tag == TAG_RPATH)
            rpath = string_at(elf, value);
        else if (tag == TAG_RUNPATH)
            runpath = string_at(elf, value);
    }
    binary->run_paths = run_paths_split(elf->scanner->arena, runpath ? runpath : rpath);
    binary->run_paths_are_inherited = !runpath;
}

/* The record after the one at `at` in a chain of versions, or 0. */
static uint64_t next_record(const Elf *elf, uint64_t at, unsigned link)
{
    uint64_t step = number_at(elf, at + link, 4);
    return step ? at + step : 0;
}

static void versions_needed_read(const Elf *elf)
{
    for (uint64_t at = table_offset(elf, TAG_VERSIONS_NEEDED); at; at = next_record(elf, at, 12)) {
        const char *library = string_at(elf, number_at(elf, at + 4, 4));
        for (uint64_t item = next_record(elf, at, 8); item; item = next_record(elf, item, 12)) {
            SymbolVersion version = {library, string_at(elf, number_at(elf, item + 8, 4))};
            if (!(number_at(elf, item + 4, 2) & VERSION_IS_WEAK))
                LIST_PUSH(elf->scanner->arena, &elf->binary->versions_needed, version);
            if (elf->version_by_index)
                elf->version_by_index[number_at(elf, item + 6, 2) % VERSION_INDEXES] = version;
        }
    }
}

static void versions_defined_read(const Elf *elf)
{
    for (uint64_t at = table_offset(elf, TAG_VERSIONS_DEFINED); at; at = next_record(elf, at, 16))
        if (!(number_at(elf, at + 2, 2) & VERSION_IS_FILE_NAME))
            LIST_PUSH(elf->scanner->arena, &elf->binary->versions_defined,
                      string_at(elf, number_at(elf, next_record(elf, at, 12), 4)));
}

/* The table does not say how many symbols there are: the last ends the longest-reaching chain. */
static uint64_t count_by_gnu_hash(const Elf *elf, uint64_t table)
{
    uint64_t bucket_count = number_at(elf, table, 4), first = number_at(elf, table + 4, 4);
    uint64_t buckets = table + 16 + number_at(elf, table + 8, 4) * elf->word, last = 0;
    for (uint64_t i = 0; i < bucket_count && !elf->scanner->damaged; i++) {
        uint64_t start = number_at(elf, buckets + i * 4, 4);
        last = start > last ? start : last;
    }
    if (last < first)
        return first;
    uint64_t chains = buckets + bucket_count * 4;
    while (!(number_at(elf, chains + (last - first) * 4, 4) & 1) && !elf->scanner->damaged)
        last++;
    return last + 1;
}

/* Sections are asked first, since the GNU hash table of a library that exports nothing leaves out
 * its imports too. */
static uint64_t symbols_count(const Elf *elf, uint64_t symbol_size)
{
    uint64_t sections = field_at(elf, 0, 32, 40, elf->word);
    uint64_t stride = field_at(elf, 0, 46, 58, 2), count = field_at(elf, 0, 48, 60, 2);
    for (uint64_t i = 0; sections && i < count; i++)
        if (number_at(elf, sections + i * stride + 4, 4) == SECTION_DYNAMIC_SYMBOLS)
            return field_at(elf, sections + i * stride, 20, 32, elf->word) / symbol_size;
    uint64_t hash = table_offset(elf, TAG_HASH), gnu_hash = table_offset(elf, TAG_GNU_HASH);
    return hash ? number_at(elf, hash + 4, 4) : gnu_hash ? count_by_gnu_hash(elf, gnu_hash) : 0;
}

static void symbols_read(const Elf *elf)
{
    uint64_t table = table_offset(elf, TAG_SYMBOLS), size = elf->word == 4 ? 16 : 24;
    uint64_t versions = table_offset(elf, TAG_SYMBOL_VERSIONS);
    uint64_t count = table ? symbols_count(elf, size) : 0;
    for (uint64_t i = 1; i < count && !elf->scanner->damaged; i++) {
        uint64_t at = table + i * size, binding = field_at(elf, at, 12, 4, 1) >> 4;
        if (binding == BINDING_LOCAL)
            continue;
        const char *name = string_at(elf, number_at(elf, at, 4));
        if (field_at(elf, at, 14, 6, 2) != 0) {
            LIST_PUSH(elf->scanner->arena, &elf->binary->exports, name);
            continue;
        }
        uint64_t index = versions ? number_at(elf, versions + i * 2, 2) % VERSION_INDEXES : 0;
        SymbolVersion version = elf->version_by_index[index];
        LIST_PUSH(elf->scanner->arena, &elf->binary->imports,
                  (BinaryImport){name, version.library, version.name, binding == BINDING_WEAK});
    }
}

static Elf elf_open(Scanner *scanner, Binary *binary)
{
    Elf elf = {.scanner = scanner, .binary = binary};
    elf.word = scanner_number(scanner, 4, 1) == 1 ? 4 : 8;
    scanner->big_endian = scanner_number(scanner, 5, 1) == 2;
    binary->os = "linux";
    binary->arch = arch_name(&elf);
    segments_read(&elf);
    elf.strings = table_offset(&elf, TAG_STRINGS);
    return elf;
}

void elf_read(Scanner *scanner, BinaryDepth depth, Binary *binary)
{
    Elf elf = elf_open(scanner, binary);
    if (!elf.strings)
        return;
    if (depth == BINARY_WITH_SYMBOLS)
        elf.version_by_index = arena_alloc(scanner->arena, VERSION_INDEXES, sizeof(SymbolVersion));
    names_read(&elf);
    versions_needed_read(&elf);
    versions_defined_read(&elf);
    if (elf.version_by_index)
        symbols_read(&elf);
}

/* ---- Changing run paths ---- */

static void word_write(const Elf *elf, char *at, uint64_t word)
{
    for (unsigned i = 0; i < elf->word; i++)
        at[elf->scanner->big_endian ? elf->word - 1 - i : i] = (char)(word >> 8 * i & 0xFF);
}

/* Leaves the kept paths at `*index` of the string table. False when there is none. */
static bool run_path_filter(const Elf *elf, RunPathFilter *is_kept, uint64_t *index, char *copy)
{
    Arena *arena = elf->scanner->arena;
    const char *old = string_at(elf, *index);
    TextList paths = run_paths_split(arena, old), kept = {0};
    FOR_EACH (Text, path, paths)
        if (is_kept(*path))
            LIST_PUSH(arena, &kept, *path);
    const char *text = text_join(arena, kept, ":");
    if (kept.count == 0 || strlen(text) > strlen(old))
        return false;
    if (text_ends_with(old, text))
        *index += strlen(old) - strlen(text);
    else
        memcpy(copy + (elf->strings + *index), text, strlen(text) + 1);
    return true;
}

/* An entry with no path left goes, and the later ones move up. */
void elf_filter_run_paths(Scanner *scanner, RunPathFilter *is_kept, char *copy)
{
    Binary binary = {0};
    Elf elf = elf_open(scanner, &binary);
    uint64_t stride = (uint64_t)elf.word * 2, read = 0, written = 0;
    scanner->damaged |= !scanner_holds(scanner, elf.dynamic.offset, elf.dynamic.size);
    if (scanner->damaged)
        return;
    char *entries = copy + elf.dynamic.offset;
    for (uint64_t tag, value; dynamic_entry(&elf, read, &tag, &value); read++) {
        if ((tag == TAG_RPATH || tag == TAG_RUNPATH) &&
            !run_path_filter(&elf, is_kept, &value, copy))
            continue;
        word_write(&elf, entries + written * stride, tag);
        word_write(&elf, entries + written++ * stride + elf.word, value);
    }
    memset(entries + written * stride, 0, (size_t)((read - written) * stride));
}
