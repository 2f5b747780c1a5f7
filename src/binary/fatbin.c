/* NVIDIA does not document this format. The fields are those seen in the output of CUDA 12 and 13.
 */
#include "binary/fatbin.h"

#include "binary/scanner.h"
#include "model/version.h"

#include <inttypes.h>
#include <string.h>

/* The magic number, the format's version and the size of the header. */
static const Bytes fatbin_start = {"\x50\xED\x55\xBA\x01\x00\x10\x00", 8};

enum { FATBIN_HEADER = 16, LEAST_IMAGE_HEADER = 48, MOST_IMAGES = 256 };
enum { IMAGE_PTX = 1, IMAGE_CUBIN = 2 };
enum { FLAG_ARCH_SPECIFIC = 0x100000, FLAG_FAMILY_SPECIFIC = 0x200000 };

typedef struct {
    uint64_t kind, flags, arch;
    uint64_t isa_major, isa_minor; /* of PTX */
    Scanner payload;
} Image;

static bool is_plain_cubin(Image *image)
{
    return image->kind == IMAGE_CUBIN && scanner_number(&image->payload, 0, 4) == 0x464C457F;
}

/* When nvcc links, it adds a cubin with no function in it, for a GPU that nobody asked for. A `.cu`
 * file with no kernel gives such cubins too. */
static bool is_empty(Image *image)
{
    return is_plain_cubin(image) &&
           bytes_find(image->payload.bytes, 0, bytes_of(".text.")) == image->payload.bytes.size;
}

/* The first toolkit that wrote this version of PTX. */
static const char *ptx_toolkit(Arena *arena, uint64_t major, uint64_t minor)
{
    if (major < 7)
        return NULL;
    /* 12.6 kept the PTX of 12.5, so the later ones of that major are one behind. */
    minor += major == 8 && minor > 5;
    return text_format(arena, "%" PRIu64 ".%" PRIu64, major + 4, minor);
}

static const char *cubin_toolkit(Arena *arena, Scanner *cubin)
{
    /* Until 12.8 the ELF version field holds it, as 121 for 12.1. */
    uint64_t version = scanner_number(cubin, 20, 4);
    if (version >= 100 && version < 130)
        return text_format(arena, "%" PRIu64 ".%" PRIu64, version / 10, version % 10);
    Bytes label = bytes_of("Cuda compilation tools, release ");
    const char *text = scanner_text(cubin, bytes_find(cubin->bytes, 0, label) + label.size);
    size_t length = strspn(text, DIGITS ".");
    return length ? text_slice(arena, text, length) : NULL;
}

static void image_add(Arena *arena, Image *image, CudaCode *code)
{
    if (image->kind != IMAGE_PTX && image->kind != IMAGE_CUBIN)
        return;
    const char *suffix = image->flags & FLAG_ARCH_SPECIFIC     ? "a"
                         : image->flags & FLAG_FAMILY_SPECIFIC ? "f"
                                                               : "";
    text_list_add_once(arena, image->kind == IMAGE_PTX ? &code->ptx : &code->sm,
                       text_format(arena, "%" PRIu64 "%s", image->arch, suffix));
    const char *toolkit = image->kind == IMAGE_PTX
                              ? ptx_toolkit(arena, image->isa_major, image->isa_minor)
                          : is_plain_cubin(image) ? cubin_toolkit(arena, &image->payload)
                                                  : NULL;
    if (toolkit && (!code->toolkit || numbers_compare(toolkit, code->toolkit) > 0))
        code->toolkit = toolkit;
}

/* The size of the image at `at` with its header, or 0 when it does not lie before `end`. */
static uint64_t image_size(Scanner *scanner, uint64_t at, uint64_t end)
{
    if (end - at < LEAST_IMAGE_HEADER)
        return 0;
    uint64_t header = scanner_number(scanner, at + 4, 4),
             payload = scanner_number(scanner, at + 8, 8);
    bool inside = header <= end - at && payload <= end - at - header;
    return inside && header >= LEAST_IMAGE_HEADER ? header + payload : 0;
}

/* Where the fatbin at `start` ends, or 0 when its images do not fill it exactly. Code that merely
 * checks for the magic number, as cudart does, fails this. */
static uint64_t fatbin_end(Scanner *scanner, uint64_t start)
{
    if (!scanner_holds(scanner, start, FATBIN_HEADER))
        return 0;
    uint64_t at = start + FATBIN_HEADER, size = scanner_number(scanner, start + 8, 8);
    if (!scanner_holds(scanner, at, size))
        return 0;
    uint64_t end = at + size;
    for (int i = 0; i < MOST_IMAGES && at < end && !scanner->damaged; i++) {
        uint64_t step = image_size(scanner, at, end);
        if (!step)
            break;
        at += step;
    }
    return at == end ? end : 0;
}

static CudaCode fatbin_read(Scanner *scanner, uint64_t start, uint64_t end)
{
    CudaCode code = {0};
    bool any_empty = false;
    for (uint64_t at = start + FATBIN_HEADER, size; (size = image_size(scanner, at, end));
         at += size) {
        uint64_t header = scanner_number(scanner, at + 4, 4);
        Bytes payload = {scanner->bytes.data + at + header, (size_t)(size - header)};
        Image image = {.kind = scanner_number(scanner, at, 2),
                       .isa_minor = scanner_number(scanner, at + 24, 2),
                       .isa_major = scanner_number(scanner, at + 26, 2),
                       .arch = scanner_number(scanner, at + 28, 4),
                       .flags = scanner_number(scanner, at + 40, 8),
                       .payload = scanner_start(scanner->arena, payload)};
        if (is_empty(&image))
            any_empty = true;
        else
            image_add(scanner->arena, &image, &code);
    }
    /* PTX is compressed, but beside cubins that are all empty it is empty too. */
    return any_empty && code.sm.count == 0 ? (CudaCode){0} : code;
}

bool fatbin_starts(Bytes bytes)
{
    return bytes_start_with(bytes, fatbin_start);
}

Fatbins fatbin_find_all(Arena *arena, Bytes bytes)
{
    Scanner scanner = scanner_start(arena, bytes);
    Fatbins found = {0};
    for (size_t at = 0; (at = bytes_find(bytes, at, fatbin_start)) < bytes.size;) {
        uint64_t end = fatbin_end(&scanner, at);
        CudaCode code = end ? fatbin_read(&scanner, at, end) : (CudaCode){0};
        if (code.sm.count || code.ptx.count)
            LIST_PUSH(arena, &found, code);
        at = end ? (size_t)end : at + 1;
    }
    return found;
}
