/* Every option, in the order in which help shows them: its id, and then the fields of an Option.
 * options.h makes an enum of these rows, and options.c a table. */

OPTION(REQUIREMENT, "requirement", "FILE",
       "Take packages from a requirements.txt or pyproject.toml", 'r', .repeats = true)
OPTION(BACKEND, "backend", "cpu|cuda", "Take only a build of that kind")
OPTION(PACKAGE, "package", "SPEC", "Only this package, and what it needs", .repeats = true)
OPTION(LOCK, "lock", "FILE", "The lock file; for lock and sync, qpkg.lock by default")
OPTION(UPGRADE, "upgrade", NULL, "Pick every build again")
OPTION(PRUNE, "prune", NULL, "Remove from the mirror what this run does not want")
OPTION(EXPECT, "expect", "FILE", "Write only if TO still has this timestamp.json")
OPTION(TOOLCHAINS, "toolchains", NULL, "Also remove the compilers, Pythons and torches of cells")
OPTION(DRY_RUN, "dry-run", NULL, "Say what would change, and change nothing")
OPTION(REPAIR, "repair", NULL, "First mend what is damaged: packages, the loader, the databases")
OPTION(SIGNER, "signer", "PUB", "The public key that must have signed each FILE.qpkg")
OPTION(INDEX, "index", "FILE", "Ask this index in place of the registries", .repeats = true)
OPTION(OUTPUT, "output", "FILE", "Save the profile, for `--host FILE` elsewhere", 'o')

/* Trusting a registry */
OPTION(ROOT, "root", "FILE", "Its root metadata, from its publisher")
OPTION(FINGERPRINT, "fingerprint", "HEX", "Its fingerprint, from its publisher")
OPTION(MAX_STALE, "max-stale", "DAYS", "Accept metadata that expired up to so long ago")
OPTION(CA, "ca", "FILE", "The certificate authorities to trust for it")
OPTION(TOKEN_ENV, "token-env", "VAR", "The variable that holds its bearer token")
OPTION(SYSTEM, "system", NULL, "For every user of this machine")

/* Building */
OPTION(KIND, "kind", "KIND", "c (the default), python, torch-extension, cmake or wheel")
OPTION(FROM_PROJECT, "from-project", "PATH|SPEC", "A folder or PyPI release that builds a wheel")
OPTION(FROM_JIT, "from-jit", NULL, "Record the extensions that COMMAND compiles")
OPTION(NO_COMPILE, "no-compile", NULL, "Record them without compiling")
OPTION(GPU, "gpu", "X.Y", "Record as on a GPU of this compute capability", .repeats = true)
OPTION(ADD, "add", NULL, "Add what is recorded to the recipe that is there")
OPTION(GITHUB, "github", NULL, "Also write workflows that build and publish on GitHub")
OPTION(CELL, "cell", "ID", "Build for this cell of the matrix", .repeats = true)
OPTION(OUT, "out", "DIR", "Where the files go; for build, dist by default")
OPTION(SIGN, "sign", "KEY", "Sign the archive with this secret key")
OPTION(MATRIX, "matrix", "FILE", "Take the cells from this file, not the built-in one")
OPTION(MISSING_FROM, "missing-from", "REGISTRY", "Leave out what this registry or folder has")

/* Keeping a registry */
OPTION(KEY, "key", "KEY", "The secret key to sign with: its file, or env:VARIABLE", .repeats = true)
OPTION(ROOT_KEY, "root-key", "KEY", "A key for the root alone, which can then stay offline",
       .repeats = true)
OPTION(NEW_KEY, "new-key", "KEY", "An online key from now on, secret or public", .repeats = true)
OPTION(NEW_ROOT_KEY, "new-root-key", "KEY", "A root key from now on, secret or public",
       .repeats = true)
OPTION(THRESHOLD, "threshold", "N", "How many online keys must sign")
OPTION(ROOT_THRESHOLD, "root-threshold", "N", "How many root keys must sign")
OPTION(BUILDER, "builder", "PUB[=NAMES]", "Who may sign archives, and of which packages",
       .repeats = true)
OPTION(RETIRE_BUILDER, "retire-builder", "PUB", "It publishes no more; what it built stands",
       .repeats = true)
OPTION(REMOVE_BUILDER, "remove-builder", "PUB", "It publishes no more; what it built is in doubt",
       .repeats = true)
OPTION(EXPIRES, "expires", "DAYS", "How long each publication lasts (at first: 365)")
OPTION(LASTS, "lasts", "DAYS", "Fail unless the registry lasts this much longer")
OPTION(BUILD, "build", "LABEL", "Only these builds, as in 'windows-*'", .repeats = true)
OPTION(REVISION, "revision", "N", "Only this revision")
OPTION(REASON, "reason", "TEXT", "What users are told")
OPTION(UNDO, "undo", NULL, "Take the yank back")
OPTION(NO_PASSWORD, "no-password", NULL, "Store the secret key unencrypted")

/* Those that many commands take */
OPTION(MANUAL, "manual", NULL, "Print the manual page, in roff")
OPTION(REGISTRY, "registry", "NAME", "Ask only this registry")
OPTION(OFFLINE, "offline", NULL, "Open no connection: use the cache and local registries")
OPTION(PYTHON, "python", "PATH", "The environment of this interpreter")
OPTION(USER, "user", NULL, "Your own site-packages, as with pip")
OPTION(PREFIX, "prefix", "DIR", "The environment in this folder, with or without a Python")
OPTION(BREAK_SYSTEM_PACKAGES, "break-system-packages", NULL,
       "Change an externally managed Python all the same")
OPTION(HOST, "host", "FILE", "Pick for the machine that this profile describes")
OPTION(SET, "set", "FACT=VALUE", "Replace one fact, as in gpus=8.0,8.6", .repeats = true)
OPTION(JSON, "json", NULL, "Print the result as JSON")
OPTION(QUIET, "quiet", NULL, "Say only what is wrong", 'q')
OPTION(VERBOSE, "verbose", NULL, "Say each step", 'v')
OPTION(HELP, "help", NULL, "Show this help", 'h')
