/* The `wheel` key of a recipe. */
#include "format/recipe_parts.h"

#include <string.h>

/* What a build requires is measured through the compilers that these name. */
#define OWN_VARIABLES "PATH CC CXX CUDA_HOME CUDACXX PYTORCH_NVCC TORCH_CUDA_ARCH_LIST"

/* As `KEY=VALUE`. */
static TextList pairs_read(Reader *reader, const Json *wheel, const char *key)
{
    const Json *object = read_short_list(reader, wheel, key, JSON_OBJECT, OPTIONAL);
    TextList pairs = {0};
    FOR_EACH_MEMBER (member, object) {
        const char *name = json_key(member);
        if (!*name || strchr(name, '=') || !text_is_printable(name))
            reader_fail(reader, object, "needs names that are not empty and have no `=`");
        LIST_PUSH(reader->arena, &pairs,
                  text_format(reader->arena, "%s=%s", name,
                              json_as_text(reader_expect(reader, member, JSON_TEXT))));
    }
    return pairs;
}

static TextList variables_read(Reader *reader, const Json *wheel, const char *key)
{
    TextList pairs = pairs_read(reader, wheel, key);
    FOR_EACH (Text, pair, pairs) {
        const char *name = text_slice(reader->arena, *pair, strcspn(*pair, "="));
        if (text_matches_any(reader->arena, name, OWN_VARIABLES))
            reader_fail(reader, json_get(wheel, key),
                        "sets `%s`, which qpkg sets for the cell or the environment", name);
    }
    return pairs;
}

static void cuda_read(Reader *reader, const Json *object, Recipe *recipe)
{
    const Json *cuda = json_get(object, "cuda");
    bool is_text = cuda && json_kind(cuda) == JSON_TEXT;
    if (is_text && !text_equal(json_as_text(cuda), "optional"))
        reader_fail(reader, cuda, "should be true, false or \"optional\"");
    recipe->needs_gpu = !is_text && read_flag(reader, object, "cuda", OPTIONAL);
    recipe->uses_cuda = recipe->has_gpu_code = is_text || recipe->needs_gpu;
    if (recipe->uses_cuda && !recipe->uses_torch)
        reader_fail(reader, object, "has `cuda` without `torch`, which brings the CUDA runtime");
    if (!recipe->uses_cuda && recipe->wheel.cuda_variables.count)
        reader_fail(reader, object, "has `cuda_variables` without `cuda`");
    if (recipe->needs_gpu && recipe->wheel.cpu_variables.count)
        reader_fail(reader, object, "has `cpu_variables`, and its `cuda` is not \"optional\"");
}

void recipe_wheel_read(Reader *reader, Recipe *recipe)
{
    const Json *object = read_member(reader, reader->root, "wheel", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object,
                       "torch cuda variables cpu_variables cuda_variables settings");
    recipe->uses_torch = read_flag(reader, object, "torch", OPTIONAL);
    recipe->wheel.variables = variables_read(reader, object, "variables");
    recipe->wheel.cpu_variables = variables_read(reader, object, "cpu_variables");
    recipe->wheel.cuda_variables = variables_read(reader, object, "cuda_variables");
    recipe->wheel.settings = pairs_read(reader, object, "settings");
    cuda_read(reader, object, recipe);
}
