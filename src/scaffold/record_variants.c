#include "scaffold/record_variants.h"

#include "builder/toolchain/flags.h"
#include "builder/toolchain/flags_cpu.h"
#include "format/recipe_extensions.h"
#include "scaffold/layout.h"

static TextList flags_of(Arena *arena, const Json *extension)
{
    TextList flags = layout_texts(arena, extension, "flags");
    text_list_add_all(arena, &flags, layout_texts(arena, extension, "cuda_flags"));
    return flags_flattened(arena, flags);
}

/* Its defines and processor flags, as one text. */
static const char *choices_of(Arena *arena, const Json *extension)
{
    TextList flags = flags_of(arena, extension), choices = flags_cpu_select(arena, flags);
    FOR_EACH (Text, flag, flags)
        if (text_matches_any(arena, *flag, "-D* -U*"))
            LIST_PUSH(arena, &choices, *flag);
    text_list_sort(&choices);
    return text_join(arena, choices, " ");
}

/* NULL unless the entry is for a call of that name. */
static Json *extension_for(const Draft *draft, const Json *entry, const char *name)
{
    return text_equal(json_as_text(json_get(entry, "name")), name)
               ? draft_extension(draft, json_as_text(json_get(entry, "module")))
               : NULL;
}

/* The CPU's and CUDA's extension of one name are no variants: cells tell those apart. */
static bool has_variant(Arena *arena, const Draft *draft, const Json *extension, const char *name)
{
    const char *choices = choices_of(arena, extension);
    FOR_EACH_MEMBER (entry, draft_jit_entries(draft)) {
        const Json *other = extension_for(draft, entry, name);
        if (other && draft_uses_cuda(other) == draft_uses_cuda(extension) &&
            !text_equal(choices_of(arena, other), choices))
            return true;
    }
    return false;
}

void record_variants_mark(const Scaffold *scaffold, const Draft *draft, const char *name)
{
    Arena *arena = scaffold->arena;
    FOR_EACH_MEMBER (entry, draft_jit_entries(draft)) {
        Json *extension = extension_for(draft, entry, name);
        if (!extension || json_get(extension, "variant") ||
            !has_variant(arena, draft, extension, name))
            continue;
        json_set(arena, extension, "variant", json_flag(arena, true));
        if (json_get(json_get(draft->root, "requires"), "cpu") &&
            flags_cpu_select(arena, flags_of(arena, extension)).count)
            event_emit(scaffold->events, EVENT_WARNING,
                       "`%s` has variants now, and `requires.cpu` still holds for all of them; "
                       "remove it, since the build measures what each needs",
                       name);
    }
}

/* Either may be NULL. */
static const char *newer(const char *one, const char *other)
{
    return !one || (other && numbers_compare(other, one) > 0) ? other : one;
}

/* The oldest torch whose stable ABI serves it, or NULL. Each of its compilers must be told. */
static const char *stable_target_of(Arena *arena, const Json *extension)
{
    TextList sources = layout_texts(arena, extension, "sources");
    const char *newest = NULL;
    FOR_EACH (Text, source, sources) {
        const char *key = text_ends_with(*source, ".cu") ? "cuda_flags" : "flags";
        const char *target = recipe_stable_target(arena, layout_texts(arena, extension, key));
        if (!target)
            return NULL;
        newest = newer(newest, target);
    }
    return newest;
}

static void hindrance_tell(const Scaffold *scaffold, const Draft *draft, const Json *extension,
                           const char *cause)
{
    bool is_required = json_get(json_get(draft->root, "requires"), "torch_stable") != NULL;
    event_emit(scaffold->events, is_required ? EVENT_WARNING : EVENT_NOTE, "`%s` %s, so %s",
               json_as_text(json_get(extension, "module")), cause,
               is_required ? "it may not build with the recipe's `requires.torch_stable`"
                           : "the recipe needs a build for each torch");
}

void record_stable_abi_mark(const Scaffold *scaffold, const Draft *draft)
{
    Arena *arena = scaffold->arena;
    const Json *needs = json_get(draft->root, "requires"), *hindrance = NULL;
    const char *cause = NULL, *newest = NULL;
    FOR_EACH_MEMBER (extension, json_get(draft->root, "extensions")) {
        const Json *is_module = json_get(extension, "python_module");
        const char *target = stable_target_of(arena, extension);
        newest = newer(newest, target);
        if (target && (json_get(needs, "python_abi3") || (is_module && !json_as_flag(is_module))))
            continue;
        hindrance = extension;
        cause = target ? "is a module for one Python" : "is not written for torch's stable ABI";
    }
    if (hindrance && (newest || json_get(needs, "torch_stable")))
        hindrance_tell(scaffold, draft, hindrance, cause);
    if (hindrance || !newest || json_get(needs, "torch_stable"))
        return;
    json_set(arena, layout_member(arena, draft->root, "requires", JSON_OBJECT), "torch_stable",
             json_text(arena, newest));
    event_emit(scaffold->events, EVENT_NOTE,
               "it is written for torch's stable ABI, so one build serves torch %s and later",
               newest);
}
