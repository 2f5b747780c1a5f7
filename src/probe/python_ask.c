#include "probe/python_ask.h"

#include "format/view.h"
#include "model/version.h"
#include "os/os.h"
#include "probe/venv.h"

#include <string.h>

enum { PYTHON_TIMEOUT_MS = 30000 };

/* Answers are lines of `qpkg KEY VALUE`, which tells them from whatever a site's start-up code
 * prints. The current folder is taken off the path before anything is imported from it. All of it
 * is valid in Python 2.7 too, which must get far enough to be refused by its version. */
#define PRELUDE                                                                                    \
    "import sys\n"                                                                                 \
    "sys.path[:] = [entry for entry in sys.path if entry]\n"                                       \
    "import os\n"                                                                                  \
    "def say(key, value):\n"                                                                       \
    "    line = '\\nqpkg %s %s\\n' % (key, str(value).replace(os.sep, '/'))\n"                     \
    "    os.write(1, os.fsencode(line) if sys.version_info[0] > 2 else line)\n"

/* Where `site` has not run, it is run here, but without the view. Debian's sysconfig before 3.10
 * names a folder that its Python does not search. */
static const char description_script[] =
    PRELUDE "say('program', sys.executable)\n"
            "say('version', '%d.%d' % sys.version_info[:2])\n"
            "if sys.version_info < (3, 8):\n"
            "    sys.exit()\n"
            "import site\n"
            "say('skips-site', bool(sys.flags.no_site))\n"
            "if sys.flags.no_site:\n"
            "    add = site.addpackage\n"
            "    site.addpackage = lambda folder, name, known: (\n"
            "        known if name == '" SITE_VIEW_NAME "' else add(folder, name, known))\n"
            "    site.main()\n"
            "import sysconfig\n"
            "say('implementation', sys.implementation.name)\n"
            "say('debug', hasattr(sys, 'gettotalrefcount'))\n"
            "say('free-threaded', bool(sysconfig.get_config_var('Py_GIL_DISABLED')))\n"
            "paths, sites = sysconfig.get_paths(), site.getsitepackages()\n"
            "venv = sys.prefix != sys.base_prefix\n"
            "if os.path.normcase(paths['purelib']) not in map(os.path.normcase, sites):\n"
            "    paths['purelib'] = sites[0]\n"
            "    paths['data'] = os.path.normpath(sites[0] + '/../../..')\n"
            "say('venv', venv)\n"
            "say('prefix', sys.prefix if venv else paths['data'])\n"
            "say('site', paths['purelib'])\n"
            "say('standard-library', paths['stdlib'])\n"
            "if site.ENABLE_USER_SITE and not site.getuserbase().startswith('~'):\n"
            "    say('user-base', site.getuserbase())\n"
            "    say('user-site', site.getusersitepackages())\n"
            "for entry in sys.path:\n"
            "    standard = entry == os.path.dirname(os.__file__) or "
            "entry.endswith(('lib-dynload', 'DLLs'))\n"
            "    if os.path.isdir(entry) and not standard:\n"
            "        say('path', entry)\n";

static const char package_script[] =
    PRELUDE "import importlib.util\n"
            "spec = importlib.util.find_spec(sys.argv[1])\n"
            "if spec and spec.has_location:\n"
            "    package = spec.submodule_search_locations is not None\n"
            "    say('found', os.path.dirname(spec.origin) if package else spec.origin)\n";

static bool run_python(Arena *arena, TextList arguments, OsOutcome *outcome, Error *err)
{
    return os_run(arena, &(OsCommand){arguments, .timeout_ms = PYTHON_TIMEOUT_MS}, outcome, err);
}

/* A damaged view stops Python as it starts, and only qpkg can mend that. */
static bool describe_without_view(Arena *arena, const char *program, OsOutcome *outcome)
{
    OsOutcome second;
    Error ignored;
    if (outcome->exit_code == 0 || !strstr(outcome->errors, "site module") ||
        !run_python(arena, TEXT_LIST(program, "-BSc", description_script), &second, &ignored) ||
        second.exit_code != 0)
        return false;
    *outcome = second;
    return true;
}

static TextList answers(Arena *arena, TextList lines, const char *key)
{
    const char *start = text_format(arena, "qpkg %s ", key);
    TextList values = {0};
    FOR_EACH (Text, line, lines)
        if (text_starts_with(*line, start))
            LIST_PUSH(arena, &values, *line + strlen(start));
    return values;
}

static const char *answer(Arena *arena, TextList lines, const char *key)
{
    TextList values = answers(arena, lines, key);
    return values.count ? values.items[0] : NULL;
}

static const char *path_answer(Arena *arena, TextList lines, const char *key)
{
    const char *path = answer(arena, lines, key);
    return path ? os_absolute_path(arena, path) : NULL;
}

static bool fail_to_answer(Arena *arena, const char *program, const OsOutcome *outcome, Error *err)
{
    if (outcome->timed_out)
        error_set(err, ERROR_OTHER, "`%s` did not answer within %d seconds", program,
                  PYTHON_TIMEOUT_MS / 1000);
    else
        error_set(err, ERROR_OTHER, "`%s` is not a working Python", program);
    TextList lines = text_split(arena, outcome->errors, '\n');
    for (size_t i = lines.count > 8 ? lines.count - 8 : 0; i < lines.count; i++)
        error_detail(err, "%s", lines.items[i]);
    return fail_with_hint(err, "choose another with `--python PATH`");
}

static void take_layout(Arena *arena, TextList lines, Python *python)
{
    python->prefix = path_answer(arena, lines, "prefix");
    python->site_packages = path_answer(arena, lines, "site");
    python->standard_library = path_answer(arena, lines, "standard-library");
    python->user_base = path_answer(arena, lines, "user-base");
    python->user_site = path_answer(arena, lines, "user-site");
    TextList paths = answers(arena, lines, "path");
    FOR_EACH (Text, path, paths)
        text_list_add_once(arena, &python->import_path, os_absolute_path(arena, *path));
    if (text_equal(answer(arena, lines, "venv"), "True"))
        python->kind = PYTHON_VENV;
    else if (python->prefix && prefix_is_conda(arena, python->prefix))
        python->kind = PYTHON_CONDA;
    else
        python->kind = PYTHON_INSTALLATION;
}

bool python_ask(Arena *arena, const char *program, Python *python, Error *err)
{
    OsOutcome outcome;
    if (!run_python(arena, TEXT_LIST(program, "-B", "-c", description_script), &outcome, err)) {
        err->kind = ERROR_OTHER;
        return fail_with_hint(err, "choose another Python with `--python PATH`");
    }
    bool is_second_try = describe_without_view(arena, program, &outcome);
    TextList lines = text_split(arena, outcome.output, '\n');
    const char *version = answer(arena, lines, "version");
    *python = (Python){.program = path_answer(arena, lines, "program")};
    take_layout(arena, lines, python);
    python->skips_site = !is_second_try && text_equal(answer(arena, lines, "skips-site"), "True");
    bool described = version && (numbers_compare(version, "3.8") < 0 || python->site_packages);
    if (outcome.exit_code != 0 || !described || !python->program)
        return fail_to_answer(arena, program, &outcome, err);
    const char *implementation = answer(arena, lines, "implementation");
    if (implementation && !text_equal(implementation, "cpython")) {
        error_set(err, ERROR_OTHER, "`%s` is %s, and qpkg serves only CPython", program,
                  implementation);
        return fail_with_hint(err, "choose another with `--python PATH`");
    }
    python->abi = (PythonAbi){
        .major = (int)numbers_part(version, 0),
        .minor = (int)numbers_part(version, 1),
        .debug = text_equal(answer(arena, lines, "debug"), "True"),
        .free_threaded = text_equal(answer(arena, lines, "free-threaded"), "True"),
    };
    return true;
}

const char *python_ask_for_package(Arena *arena, const char *program, const char *name)
{
    OsOutcome outcome;
    Error ignored;
    if (!run_python(arena, TEXT_LIST(program, "-B", "-c", package_script, name), &outcome,
                    &ignored))
        return NULL;
    return path_answer(arena, text_split(arena, outcome.output, '\n'), "found");
}
