/* The options of the commands that keep a registry, as rows of the table in command.c. */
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
