/* The `wheel` key of a recipe. */
#include "format/recipe_parts.h"

void recipe_wheel_read(Reader *reader, Recipe *recipe)
{
    const Json *object = read_member(reader, reader->root, "wheel", JSON_OBJECT, OPTIONAL);
    reader_allow_words(reader, object, "torch");
    recipe->uses_torch = read_flag(reader, object, "torch", OPTIONAL);
}
