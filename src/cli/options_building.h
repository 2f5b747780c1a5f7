/* The options of the commands that make archives, as rows of the table in command.c. */
OPTION(CELL, "cell", "ID", "Build for this cell of the matrix")
OPTION(OUT, "out", "DIR", "Where the archive goes (default: dist)")
OPTION(SIGN, "sign", "KEY", "Sign the archive with this secret key")
