#include "format/marker.h"

#include "model/version.h"

#include <string.h>

/* A host names only Python's minor version, so each patch release below this is tried. */
enum { PATCH_COUNT = 40 };
enum { LENGTH_LIMIT = 10000, DEPTH_LIMIT = 100 };

#define VERSION_VARIABLES "python_version python_full_version implementation_version"

typedef struct {
    Arena *arena;
    const Host *host;
    const char *at;
    int patch, depth;
    const char *patch_variable; /* one whose value has depended on `patch` */
    bool is_malformed;
} Evaluator;

static const char *const variables[] = {
    "python_version",
    "python_full_version",
    "implementation_version",
    "implementation_name",
    "platform_python_implementation",
    "python_implementation",
    "os_name",
    "sys_platform",
    "platform_system",
    "platform_machine",
    "platform_release",
    "platform_version",
    "extra",
};

/* ---- Variables. NULL is a value that is not known ---- */

static const char *python_value(Evaluator *evaluator, const char *variable)
{
    PythonAbi abi;
    if (!python_abi_parse(evaluator->host->python_abi, &abi))
        return NULL;
    if (text_equal(variable, "python_version"))
        return text_format(evaluator->arena, "%d.%d", abi.major, abi.minor);
    if (!text_ends_with(variable, "_version"))
        return text_equal(variable, "implementation_name") ? "cpython" : "CPython";
    evaluator->patch_variable = variable;
    return text_format(evaluator->arena, "%d.%d.%d", abi.major, abi.minor, evaluator->patch);
}

static const char *platform_value(const Host *host, const char *variable)
{
    static const struct {
        const char *os, *os_name, *sys_platform, *platform_system, *x86_64, *aarch64;
    } platforms[] = {
        {"linux", "posix", "linux", "Linux", "x86_64", "aarch64"},
        {"macos", "posix", "darwin", "Darwin", "x86_64", "arm64"},
        {"windows", "nt", "win32", "Windows", "AMD64", "ARM64"},
    };
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        if (!text_equal(host->os, platforms[i].os))
            continue;
        /* A 32-bit Python names the machine that it runs on, which may have 64 bits. */
        const char *machine = text_equal(host->arch, "x86_64")    ? platforms[i].x86_64
                              : text_equal(host->arch, "aarch64") ? platforms[i].aarch64
                                                                  : NULL;
        return text_equal(variable, "os_name")            ? platforms[i].os_name
               : text_equal(variable, "sys_platform")     ? platforms[i].sys_platform
               : text_equal(variable, "platform_system")  ? platforms[i].platform_system
               : text_equal(variable, "platform_machine") ? machine
                                                          : NULL;
    }
    return NULL;
}

static const char *variable_value(Evaluator *evaluator, const char *variable)
{
    if (text_equal(variable, "extra"))
        return "";
    return strstr(variable, "python") || strstr(variable, "implementation")
               ? python_value(evaluator, variable)
               : platform_value(evaluator->host, variable);
}

/* ---- Comparing ---- */

static Flag flag_of(bool value)
{
    return value ? FLAG_TRUE : FLAG_FALSE;
}

/* Releases of pip disagree on the order of texts that are not versions, so it is unknown. */
static Flag values_compare(Arena *arena, const char *left, const char *relation, const char *right,
                           bool are_versions)
{
    Version version;
    Range range;
    Error ignored;
    if (text_ends_with(relation, "in"))
        return flag_of((strstr(right, left) != NULL) == text_equal(relation, "in"));
    if (are_versions && !strchr(right, ',') &&
        range_parse(arena, text_format(arena, "%s %s", relation, right), &range, &ignored))
        return version_parse(arena, left, &version, &ignored)
                   ? flag_of(range_contains(&range, &version))
                   : FLAG_UNKNOWN;
    if (relation[0] == '=' || relation[0] == '!')
        return flag_of(text_equal(left, right) == (relation[0] == '='));
    return FLAG_UNKNOWN;
}

/* ---- The grammar ---- */

static bool token_take(Evaluator *evaluator, const char *token)
{
    const char *at = evaluator->at + strspn(evaluator->at, " ");
    size_t word_length = strspn(at, LETTERS DIGITS "_");
    if (!text_starts_with(at, token) || word_length > strlen(token))
        return false;
    evaluator->at = at + strlen(token);
    return true;
}

/* Gives its value, and sets `*variable` if it is one. */
static const char *operand_take(Evaluator *evaluator, const char **variable)
{
    const char *at = evaluator->at + strspn(evaluator->at, " ");
    const char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    if (end) {
        evaluator->at = end + 1;
        return text_slice(evaluator->arena, at + 1, (size_t)(end - at - 1));
    }
    char *word = text_slice(evaluator->arena, at, strspn(at, LETTERS DIGITS "_."));
    text_replace_characters(word, ".", '_');
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (text_equal(word, variables[i])) {
            evaluator->at = at + strlen(word);
            *variable = variables[i];
            return variable_value(evaluator, variables[i]);
        }
    }
    evaluator->is_malformed = true;
    return NULL;
}

static const char *relation_take(Evaluator *evaluator)
{
    static const char *const relations[] = {"===", "==", "~=", "!=", "<=", ">=", "<", ">", "in"};
    for (size_t i = 0; i < COUNT_OF(relations); i++)
        if (token_take(evaluator, relations[i]))
            return relations[i];
    evaluator->is_malformed |= !token_take(evaluator, "not") || !token_take(evaluator, "in");
    return "not in";
}

static MarkerVerdict comparison_take(Evaluator *evaluator)
{
    const char *variable = NULL, *left = operand_take(evaluator, &variable);
    const char *relation = relation_take(evaluator), *right = operand_take(evaluator, &variable);
    evaluator->is_malformed |= !variable;
    if (evaluator->is_malformed || !left || !right)
        return (MarkerVerdict){FLAG_UNKNOWN, variable};
    bool are_versions = text_matches_any(evaluator->arena, variable, VERSION_VARIABLES);
    return (MarkerVerdict){values_compare(evaluator->arena, left, relation, right, are_versions),
                           variable};
}

/* One side that is `decisive` settles it: a false one for `and`, a true one for `or`. */
static MarkerVerdict verdicts_join(MarkerVerdict a, MarkerVerdict b, Flag decisive)
{
    return a.holds == decisive || (a.holds == FLAG_UNKNOWN && b.holds != decisive) ? a : b;
}

static MarkerVerdict disjunction_take(Evaluator *evaluator);

static MarkerVerdict term_take(Evaluator *evaluator)
{
    if (evaluator->depth == DEPTH_LIMIT || !token_take(evaluator, "("))
        return comparison_take(evaluator);
    evaluator->depth++;
    MarkerVerdict verdict = disjunction_take(evaluator);
    evaluator->depth--;
    evaluator->is_malformed |= !token_take(evaluator, ")");
    return verdict;
}

static MarkerVerdict conjunction_take(Evaluator *evaluator)
{
    MarkerVerdict verdict = term_take(evaluator);
    while (token_take(evaluator, "and"))
        verdict = verdicts_join(verdict, term_take(evaluator), FLAG_FALSE);
    return verdict;
}

static MarkerVerdict disjunction_take(Evaluator *evaluator)
{
    MarkerVerdict verdict = conjunction_take(evaluator);
    while (token_take(evaluator, "or"))
        verdict = verdicts_join(verdict, conjunction_take(evaluator), FLAG_TRUE);
    return verdict;
}

bool marker_evaluate(const char *marker, const Host *host, MarkerVerdict *verdict, Error *err)
{
    if (strlen(marker) > LENGTH_LIMIT)
        return fail(err, "the marker is longer than the limit of %d characters", LENGTH_LIMIT);
    for (int patch = 0; patch < PATCH_COUNT; patch++) {
        Arena scratch = {0};
        Evaluator evaluator = {&scratch, host, marker, .patch = patch};
        MarkerVerdict found = disjunction_take(&evaluator);
        arena_release(&scratch);
        if (evaluator.is_malformed || evaluator.at[strspn(evaluator.at, " ")]) {
            error_set(err, ERROR_OTHER, "`%s` is not an environment marker", marker);
            return fail_with_hint(err, "markers are written as for pip: `python_version < \"3.12\" "
                                       "and sys_platform == \"linux\"`");
        }
        bool differs = patch > 0 && found.holds != verdict->holds;
        *verdict = differs ? (MarkerVerdict){FLAG_UNKNOWN, evaluator.patch_variable} : found;
        if (!evaluator.patch_variable || verdict->holds == FLAG_UNKNOWN)
            break;
    }
    return true;
}
