/* What a wheel says of itself: its name, METADATA, RECORD and entry points. */
#include "format/wheel_metadata.h"
#include "fuzz.h"

void fuzz_input(Arena *arena, Bytes input)
{
    const char *text = fuzz_text(arena, input);
    WheelMetadata metadata, amended;
    RecordEntries entries;
    Requirements needs;
    Error err;
    if (wheel_tags_parse(arena, text, &needs, &err))
        REQUIRE(!requirement_text(needs, "os") == !requirement_text(needs, "arch"));
    if (wheel_record_parse(arena, text, &entries, &err))
        FOR_EACH (const RecordEntry, entry, entries)
            REQUIRE(LIST_SEARCH(entries, entry->path));
    REQUIRE(wheel_commands_parse(arena, text).count <= input.size);
    if (!wheel_metadata_parse(arena, input, &metadata, &err))
        return;
    REQUIRE(wheel_metadata_requirements(arena, &metadata, &(Host){.os = "linux"}).count <=
            metadata.requires_dist.count);
    REQUIRE(wheel_metadata_parse(arena, wheel_metadata_amend(arena, input, "7", TEXT_LIST("a")),
                                 &amended, &err));
    REQUIRE(text_equal(amended.name, metadata.name) && text_equal(amended.version.text, "7"));
    REQUIRE(text_list_has(amended.requires_dist, "a"));
}
