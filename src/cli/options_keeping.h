/* The options of the commands that keep a registry, as rows of the table in command.c. */
OPTION(KEY, "key", "KEY", "The secret key to sign with", .repeats = true)
OPTION(ROOT_KEY, "root-key", "KEY", "A key for the root alone, which can then stay offline",
       .repeats = true)
OPTION(BUILDER, "builder", "PUB[=NAMES]", "Who may sign archives, and of which packages",
       .repeats = true)
OPTION(EXPIRES, "expires", "DAYS", "How long each publication lasts (at first: 365)")
OPTION(NO_PASSWORD, "no-password", NULL, "Store the secret key unencrypted")
