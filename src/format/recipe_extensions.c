/* The `extensions` of a recipe. */
#include "format/recipe_extensions.h"

#include "format/recipe_parts.h"
#include "model/name.h"
#include "model/normalise.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TARGET_DEFINE "-DTORCH_TARGET_VERSION="

bool recipe_extension_has_gpu_code(const RecipeExtension *extension)
{
    FOR_EACH (Text, pattern, extension->sources)
        if (text_ends_with(*pattern, ".cu"))
            return true;
    return false;
}

static void variant_read(Reader *reader, const Json *object, RecipeExtension *extension)
{
    TextList gpus = read_texts(reader, object, "gpus", OPTIONAL);
    extension->is_variant = read_flag(reader, object, "variant", OPTIONAL);
    FOR_EACH (Text, gpu, gpus) {
        const char *capability = normalise_gpu(reader->arena, *gpu);
        if (capability)
            text_list_add_once(reader->arena, &extension->gpus, capability);
        else
            reader_fail(reader, json_get(object, "gpus"), "has `%s`, which should look like 9.0",
                        *gpu);
    }
    if (gpus.count && !extension->uses_cuda)
        reader_fail(reader, object, "has `gpus`, and no `.cu` source");
    if (gpus.count && !extension->is_variant)
        reader_fail(reader, object, "has `gpus`, so it needs `\"variant\": true`");
}

static RecipeExtension extension_read(Reader *reader, const Json *object)
{
    reader_allow_words(reader, object,
                       "module sources include flags cuda_flags link_flags "
                       "gcc_flags msvc_flags python_module cuda variant gpus");
    RecipeExtension extension = {.module = read_text(reader, object, "module", REQUIRED)};
    extension.sources = read_texts(reader, object, "sources", REQUIRED);
    extension.include = read_texts(reader, object, "include", OPTIONAL);
    extension.flags = read_texts(reader, object, "flags", OPTIONAL);
    extension.cuda_flags = read_texts(reader, object, "cuda_flags", OPTIONAL);
    extension.link_flags = read_texts(reader, object, "link_flags", OPTIONAL);
    extension.gcc_flags = read_texts(reader, object, "gcc_flags", OPTIONAL);
    extension.msvc_flags = read_texts(reader, object, "msvc_flags", OPTIONAL);
    extension.is_python_module =
        !json_get(object, "python_module") || read_flag(reader, object, "python_module", REQUIRED);
    extension.uses_cuda =
        read_flag(reader, object, "cuda", OPTIONAL) || recipe_extension_has_gpu_code(&extension);
    variant_read(reader, object, &extension);
    if (!name_is_module(extension.module))
        reader_fail(reader, object, "needs a `module` that Python can import, as `fastconv.ops`");
    if (extension.sources.count == 0)
        reader_fail(reader, object, "has no `sources`");
    return extension;
}

/* `2.10`, from 0x020a000000000000 or TORCH_VERSION_2_10_0; or NULL. */
static const char *target_parse(Arena *arena, const char *value)
{
    TextList words = text_split(arena, value, '_');
    uint64_t number = strtoull(value, NULL, 0);
    if (text_starts_with(value, "TORCH_VERSION_") && words.count == 5 &&
        text_is_made_of(words.items[2], DIGITS) && text_is_made_of(words.items[3], DIGITS))
        return text_format(arena, "%s.%s", words.items[2], words.items[3]);
    return number >> 56
               ? text_format(arena, "%" PRIu64 ".%" PRIu64, number >> 56, (number >> 48) & 0xff)
               : NULL;
}

const char *recipe_stable_target(Arena *arena, TextList flags)
{
    const char *target = NULL;
    FOR_EACH (Text, flag, flags)
        if (text_starts_with(*flag, TARGET_DEFINE))
            target = target_parse(arena, *flag + strlen(TARGET_DEFINE));
    return target;
}

static const char *target_of(Arena *arena, const RecipeExtension *extension)
{
    const char *target = recipe_stable_target(arena, extension->flags);
    return target ? target : recipe_stable_target(arena, extension->cuda_flags);
}

/* The oldest torch that serves them all, if their flags say that each is for the stable ABI. */
static const char *common_target(Arena *arena, const Recipe *recipe)
{
    const char *newest = NULL;
    FOR_EACH (const RecipeExtension, extension, recipe->extensions) {
        const char *target = target_of(arena, extension);
        if (!target ||
            (extension->is_python_module && !requirement_text(recipe->build.needs, "python_abi3")))
            return NULL;
        newest = !newest || numbers_compare(target, newest) > 0 ? target : newest;
    }
    return newest;
}

static void stable_derive(Reader *reader, const Json *list, Recipe *recipe)
{
    Requirements *needs = &recipe->build.needs;
    const char *stated = requirement_text(*needs, "torch_stable");
    const char *common = common_target(reader->arena, recipe);
    if (common && !stated && !requirement_text(*needs, "torch") &&
        !requirement_text(*needs, "torch_exact"))
        requirement_set(reader->arena, needs, (Requirement){"torch_stable", .text = common});
    FOR_EACH (const RecipeExtension, extension, recipe->extensions) {
        const char *target = target_of(reader->arena, extension);
        if (stated && target && numbers_compare(target, stated) > 0)
            reader_fail(reader, list,
                        "has `%s`, whose TORCH_TARGET_VERSION needs torch %s, and "
                        "`requires.torch_stable` is %s",
                        extension->module, target, stated);
    }
}

void recipe_extensions_read(Reader *reader, Recipe *recipe)
{
    const Json *list = read_short_list(reader, reader->root, "extensions", JSON_ARRAY, OPTIONAL);
    Requirements needs = recipe->build.needs;
    FOR_EACH_OBJECT (object, reader, list) {
        RecipeExtension extension = extension_read(reader, object);
        if (LIST_FIND(recipe->extensions, RecipeExtension, module, extension.module))
            reader_fail(reader, object, "is a second module `%s`", extension.module);
        if (extension.is_python_module && requirement_text(needs, "torch_stable") &&
            !requirement_text(needs, "python_abi3"))
            reader_fail(reader, object,
                        "is for torch's stable ABI, so it needs either "
                        "`\"python_module\": false` or `requires.python_abi3`");
        /* Only such an entry carries what the variant needs to the loader. */
        if (extension.is_variant &&
            !LIST_FIND(recipe->build.provides.jit, JitExtension, module, extension.module))
            reader_fail(reader, object,
                        "is a variant, so an entry of `provides.jit` must name its module `%s`",
                        extension.module);
        recipe->uses_torch = true;
        recipe->uses_cuda = recipe->uses_cuda || extension.uses_cuda;
        recipe->has_gpu_code = recipe->has_gpu_code || recipe_extension_has_gpu_code(&extension);
        LIST_PUSH(reader->arena, &recipe->extensions, extension);
    }
    stable_derive(reader, list, recipe);
    recipe->needs_gpu = recipe->uses_cuda;
    FOR_EACH (const RecipeExtension, extension, recipe->extensions)
        recipe->needs_gpu = recipe->needs_gpu && extension->uses_cuda;
}
