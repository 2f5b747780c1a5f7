#include "format/entry.h"

#include "model/name.h"

#include <string.h>

/* A qpkg that knows no variants would hand them to any machine. It refuses a requirement that it
 * does not know, so a build with variants is written with this one. */
#define VARIANTS_KEY "variants"

const char *read_name(Reader *reader, const Json *object, const char *key)
{
    const char *name = read_text(reader, object, key, REQUIRED);
    if (reader->ok && !name_parse(reader->arena, name, &name, reader->err))
        reader_adopt_failure(reader, json_get(object, key));
    return name;
}

Version read_version(Reader *reader, const Json *object, const char *key)
{
    Version version = {.text = read_text(reader, object, key, REQUIRED)};
    if (reader->ok && !version_parse(reader->arena, version.text, &version, reader->err))
        reader_adopt_failure(reader, json_get(object, key));
    return version;
}

static bool is_list_of_texts(const Json *value)
{
    if (!json_is(value, JSON_ARRAY))
        return false;
    FOR_EACH_MEMBER (item, value)
        if (!json_is(item, JSON_TEXT))
            return false;
    return true;
}

/* With a key too many it is a later qpkg's, and must not be half understood. */
static bool is_cuda_code(const Json *value)
{
    const Json *toolkit = json_get(value, "toolkit"), *optional = json_get(value, "optional");
    size_t known = (size_t)is_list_of_texts(json_get(value, "sm")) +
                   is_list_of_texts(json_get(value, "ptx")) + json_is(optional, JSON_FLAG);
    return json_is(toolkit, JSON_TEXT) && json_count(value) == known + 1;
}

static Requirement requirement_read(Reader *reader, const char *key, const Json *value)
{
    Requirement need = {.key = key};
    if (!text_is_made_of(key, LETTERS DIGITS "_-."))
        reader_fail(reader, value, "is not the name of a requirement");
    if (json_is(value, JSON_TEXT)) {
        need.text = json_as_text(reader_expect(reader, value, JSON_TEXT));
    } else if (json_is(value, JSON_FLAG)) {
        need.shape = SHAPE_FLAG;
        need.flag = json_as_flag(value);
    } else if (is_list_of_texts(value)) {
        need.shape = SHAPE_LIST;
        need.list = reader_expect_texts(reader, value);
    } else if (is_cuda_code(value)) {
        need.shape = SHAPE_CUDA;
        need.cuda.toolkit = read_text(reader, value, "toolkit", REQUIRED);
        need.cuda.sm = read_texts(reader, value, "sm", OPTIONAL);
        need.cuda.ptx = read_texts(reader, value, "ptx", OPTIONAL);
        need.cuda.optional = read_flag(reader, value, "optional", OPTIONAL);
    } else {
        need.shape = SHAPE_UNKNOWN;
        need.text = json_print(reader->arena, value).data;
    }
    return need;
}

static void dependency_read(Reader *reader, const Json *member, Build *build)
{
    Spec spec;
    const char *range = json_as_text(reader_expect(reader, member, JSON_TEXT));
    if (!reader->ok)
        return;
    if (!name_parse(reader->arena, json_key(member), &spec.name, reader->err) ||
        !range_parse(reader->arena, range, &spec.range, reader->err)) {
        reader_adopt_failure(reader, member);
        return;
    }
    if (text_equal(spec.name, build->name) || LIST_FIND(build->depends, Spec, name, spec.name))
        reader_fail(reader, member, "names the package itself, or one a second time");
    LIST_PUSH(reader->arena, &build->depends, spec);
}

/* Of any format: one that the loader does not know answers no call. */
static bool is_fingerprint(const char *text)
{
    return text[0] == 'v' && text[1] >= '1' && text[1] <= '9' && text[2] == ':' &&
           name_is_digest(text + 3);
}

static bool is_application(const char *text)
{
    return name_is_module(text) && !strchr(text, '.') && text[0] >= 'a' && text[0] <= 'z' &&
           !name_path_problem(text);
}

static bool is_in_folder(const char *text)
{
    return !name_path_problem(text) && strchr(text, '/');
}

static bool is_feature(const char *text)
{
    return text_is_made_of(text, LETTERS DIGITS "_-.");
}

static bool is_capability(const char *text)
{
    size_t major = strspn(text, DIGITS);
    return major > 0 && major < 3 && text[major] == '.' && strlen(text) == major + 2 &&
           text_is_made_of(text + major + 1, DIGITS);
}

static TextList read_valid_texts(Reader *reader, const Json *object, const char *key,
                                 bool (*is_valid)(const char *), const char *what)
{
    TextList texts =
        reader_expect_texts(reader, read_short_list(reader, object, key, JSON_ARRAY, OPTIONAL));
    FOR_EACH (Text, text, texts)
        if (!is_valid(*text))
            reader_fail(reader, json_get(object, key), "has `%s`, which is not %s", *text, what);
    return texts;
}

static void module_check(Reader *reader, const Json *at, const char *module,
                         const Provides *provides)
{
    if (!name_is_module(module) || !provides_owner(provides, module))
        reader_fail(reader, at, "names the module `%s`, which is not among `provides.modules`",
                    module);
}

static JitExtension jit_read(Reader *reader, const Json *object, const Provides *provides)
{
    JitExtension extension = {0};
    extension.name = read_text(reader, object, "name", REQUIRED);
    extension.module = read_text(reader, object, "module", REQUIRED);
    extension.fingerprints =
        read_valid_texts(reader, object, "fingerprints", is_fingerprint, "`v2:` and 64 hex digits");
    extension.importers =
        read_valid_texts(reader, object, "importers", name_is_module, "a module's name");
    extension.cpu = read_valid_texts(reader, object, "cpu", is_feature, "a processor's feature");
    extension.gpus =
        read_valid_texts(reader, object, "gpus", is_capability, "a capability, as `9.0`");
    module_check(reader, object, extension.module, provides);
    if (!name_is_module(extension.name) || extension.fingerprints.count == 0)
        reader_fail(reader, object, "needs the `name` that `load` is given, and `fingerprints`");
    return extension;
}

static void provides_read(Reader *reader, const Json *object, Provides *provides)
{
    provides->modules =
        read_valid_texts(reader, object, "modules", name_is_module, "a module's name");
    provides->applications = read_valid_texts(reader, object, "applications", is_application,
                                              "a Mix application's name");
    const Json *jit = read_member(reader, object, "jit", JSON_ARRAY, OPTIONAL);
    size_t fingerprints = 0, importers = 0;
    FOR_EACH_OBJECT (item, reader, jit) {
        JitExtension extension = jit_read(reader, item, provides);
        fingerprints += extension.fingerprints.count;
        importers += extension.importers.count;
        if (fingerprints > SHORT_LIST_LIMIT || importers > SHORT_LIST_LIMIT)
            reader_fail(reader, jit, "has more than the limit of %d fingerprints or importers",
                        SHORT_LIST_LIMIT);
        LIST_PUSH(reader->arena, &provides->jit, extension);
    }
}

static void adapters_read(Reader *reader, const Json *provides, Build *build)
{
    const Json *adapters = read_short_list(reader, provides, "adapters", JSON_OBJECT, OPTIONAL);
    FOR_EACH_MEMBER (member, adapters) {
        Adapter adapter = {json_key(member),
                           json_as_text(reader_expect(reader, member, JSON_TEXT))};
        if (!name_is_module(adapter.after) || provides_owner(&build->provides, adapter.after))
            reader_fail(reader, member, "should be named for a module of the library");
        module_check(reader, member, adapter.module, &build->provides);
        if (!requirement_text(build->needs, "library"))
            reader_fail(reader, adapters, "serves one release, so it needs `requires.library`");
        LIST_PUSH(reader->arena, &build->provides.adapters, adapter);
    }
}

static bool has_variants(const Provides *provides)
{
    FOR_EACH (const JitExtension, extension, provides->jit)
        if (extension->cpu.count || extension->gpus.count)
            return true;
    return false;
}

void entry_read_declared(Reader *reader, const Json *object, Build *build)
{
    build->version = read_version(reader, object, "version");
    build->revision = read_number(reader, object, "revision", OPTIONAL);
    const Json *provides = read_member(reader, object, "provides", JSON_OBJECT, OPTIONAL);
    provides_read(reader, provides, &build->provides);
    const Json *needs = read_short_list(reader, object, "requires", JSON_OBJECT, OPTIONAL);
    FOR_EACH_MEMBER (member, needs) {
        /* It stays, and refuses the build, where an older qpkg has dropped what variants need. */
        if (text_equal(json_key(member), VARIANTS_KEY) && has_variants(&build->provides))
            continue;
        LIST_PUSH(reader->arena, &build->needs, requirement_read(reader, json_key(member), member));
    }
    const Json *depends = read_short_list(reader, object, "depends", JSON_OBJECT, OPTIONAL);
    FOR_EACH_MEMBER (member, depends)
        dependency_read(reader, member, build);
    adapters_read(reader, provides, build);
}

void entry_read(Reader *reader, const Json *object, Build *build)
{
    entry_read_declared(reader, object, build);
    build->label = read_text(reader, object, "build", REQUIRED);
    if (!name_is_build_label(build->label))
        reader_fail(reader, json_get(object, "build"), "should be a name as `linux-x86_64-cpu`");
    build->borrows =
        read_valid_texts(reader, object, "borrows", is_in_folder, "a path in a package's folder");
    build->imports_from_host = read_flag(reader, object, "imports_from_host", OPTIONAL);
}

static Json *requirement_json(Arena *arena, const Requirement *need)
{
    Json *value = json_new(arena, JSON_OBJECT);
    Error impossible;
    switch (need->shape) {
    case SHAPE_TEXT:
        return json_text(arena, need->text);
    case SHAPE_FLAG:
        return json_flag(arena, need->flag);
    case SHAPE_LIST:
        return json_texts(arena, need->list);
    case SHAPE_CUDA:
        json_set(arena, value, "toolkit", json_text(arena, need->cuda.toolkit));
        json_set(arena, value, "sm", json_texts(arena, need->cuda.sm));
        json_set(arena, value, "ptx", json_texts(arena, need->cuda.ptx));
        json_set(arena, value, "optional", json_flag(arena, need->cuda.optional));
        break;
    case SHAPE_UNKNOWN:
        json_parse(arena, bytes_of(need->text), &value, &impossible);
        break;
    }
    return value;
}

static Json *jit_json(Arena *arena, const JitExtension *extension)
{
    Json *item = json_new(arena, JSON_OBJECT);
    json_set(arena, item, "name", json_text(arena, extension->name));
    json_set(arena, item, "module", json_text(arena, extension->module));
    json_set(arena, item, "fingerprints", json_texts(arena, extension->fingerprints));
    json_set(arena, item, "importers", json_texts(arena, extension->importers));
    if (extension->cpu.count)
        json_set(arena, item, "cpu", json_texts(arena, extension->cpu));
    if (extension->gpus.count)
        json_set(arena, item, "gpus", json_texts(arena, extension->gpus));
    return item;
}

static Json *provides_json(Arena *arena, const Provides *provides)
{
    Json *object = json_new(arena, JSON_OBJECT), *jit = json_new(arena, JSON_ARRAY),
         *adapters = json_new(arena, JSON_OBJECT);
    FOR_EACH (const JitExtension, extension, provides->jit)
        json_add(arena, jit, NULL, jit_json(arena, extension));
    FOR_EACH (const Adapter, adapter, provides->adapters)
        json_add(arena, adapters, adapter->after, json_text(arena, adapter->module));
    json_set(arena, object, "modules", json_texts(arena, provides->modules));
    json_set(arena, object, "jit", jit);
    if (provides->adapters.count)
        json_set(arena, object, "adapters", adapters);
    if (provides->applications.count)
        json_set(arena, object, "applications", json_texts(arena, provides->applications));
    return object;
}

void entry_write(Arena *arena, Json *object, const Build *build)
{
    Json *needs = json_new(arena, JSON_OBJECT), *depends = json_new(arena, JSON_OBJECT);
    FOR_EACH (const Requirement, need, build->needs)
        json_add(arena, needs, need->key, requirement_json(arena, need));
    if (has_variants(&build->provides))
        json_set(arena, needs, VARIANTS_KEY, json_flag(arena, true));
    FOR_EACH (const Spec, spec, build->depends)
        json_add(arena, depends, spec->name, json_text(arena, spec->range.text));
    json_set(arena, object, "version", json_text(arena, build->version.text));
    json_set(arena, object, "build", json_text(arena, build->label));
    json_set(arena, object, "revision", json_number(arena, build->revision));
    json_set(arena, object, "requires", needs);
    json_set(arena, object, "depends", depends);
    json_set(arena, object, "provides", provides_json(arena, &build->provides));
    if (build->borrows.count)
        json_set(arena, object, "borrows", json_texts(arena, build->borrows));
    if (build->imports_from_host)
        json_set(arena, object, "imports_from_host", json_flag(arena, true));
}

bool entries_agree(Arena *arena, const Build *a, const Build *b)
{
    Json *first = json_new(arena, JSON_OBJECT), *second = json_new(arena, JSON_OBJECT);
    entry_write(arena, first, a);
    entry_write(arena, second, b);
    return text_equal(a->name, b->name) &&
           bytes_equal(json_canonical(arena, first), json_canonical(arena, second));
}
