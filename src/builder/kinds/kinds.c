#include "builder/kinds/kinds.h"

const Kind *kinds_find(RecipeKind kind)
{
    static const Kind copies_only = {0};
    static const Kind *const kinds[] = {
        [RECIPE_C] = &kind_c_library,
        [RECIPE_PYTHON] = &copies_only,
        [RECIPE_EXTENSION] = &kind_torch_extension,
        [RECIPE_CMAKE] = &kind_cmake,
    };
    _Static_assert(COUNT_OF(kinds) == RECIPE_KIND_COUNT, "each kind of recipe needs a row");
    return kinds[kind];
}
