/* The options of the commands that make archives, as rows of the table in command.c. */
OPTION(KIND, "kind", "KIND", "c (the default), python, torch-extension or cmake")
OPTION(FROM_JIT, "from-jit", NULL, "Record the extensions that COMMAND compiles")
OPTION(GITHUB, "github", NULL, "Also write workflows that build and publish on GitHub")
OPTION(CELL, "cell", "ID", "Build for this cell of the matrix", .repeats = true)
OPTION(OUT, "out", "DIR", "Where the archive goes (default: dist)")
OPTION(SIGN, "sign", "KEY", "Sign the archive with this secret key")
OPTION(MATRIX, "matrix", "FILE", "Take the cells from this file, not the built-in one")
OPTION(MISSING_FROM, "missing-from", "REGISTRY", "Leave out what this registry or folder has")
