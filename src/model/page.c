#include "model/page.h"

#include "model/library_pin.h"

bool page_read(Arena *arena, const Page *page, Builds *builds, Error *err)
{
    *builds = page->builds;
    return builds->count || page->source.read(page->source.state, arena, page, builds, err);
}

bool page_load(Page *page, Error *err)
{
    Builds builds;
    if (!page_read(page->source.arena, page, &builds, err))
        return false;
    page->builds = builds;
    return true;
}

Page page_describe(Arena *arena, Builds builds)
{
    Page page = {.version = builds.items[0]->version, .is_yanked = true};
    FOR_EACH (BuildRef, build, builds) {
        const CudaCode *code = build_cuda(*build);
        const char *library = library_pin_of(arena, *build).name;
        page.has_cpu = page.has_cpu || !code;
        page.is_yanked = page.is_yanked && (*build)->yanked;
        if (code)
            text_list_add_once(arena, &page.cuda,
                               text_format(arena, "%d", (int)numbers_part(code->toolkit, 0)));
        if (library)
            text_list_add_once(arena, &page.libraries, library);
    }
    return page;
}
