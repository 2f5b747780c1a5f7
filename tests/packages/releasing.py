"""Publishes small packages whose modules lie in folders."""


def release(maintainer, name, files, provides, **keys):
    """`files` are by their path in `python/`."""
    recipe = maintainer.write_recipe(
        "c" if "libraries" in keys else "python",
        {f"python/{path}": text for path, text in files.items()},
        folder=name,
        name=name,
        files={"python": ["python/**/*.*"]},
        provides=provides,
        **keys,
    )
    maintainer.publish(maintainer.make(recipe, "--prefix", "none")["path"])
    return name
