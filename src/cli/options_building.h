/* The options of the commands that make archives, as rows of the table in command.c. */
OPTION(CELL, "cell", "ID", "Build for this cell of the matrix", .repeats = true)
OPTION(OUT, "out", "DIR", "Where the archive goes (default: dist)")
OPTION(SIGN, "sign", "KEY", "Sign the archive with this secret key")
OPTION(MATRIX, "matrix", "FILE", "Take the cells from this file, not the built-in one")
OPTION(MISSING_FROM, "missing-from", "REGISTRY", "Leave out what this registry or folder has")
