resource(name="pyproject", source="pyproject.toml")

python_distribution(
    name="wheel",
    dependencies=[":pyproject", "src/swish"],
    provides=python_artifact(name="swish", version="1.0"),
    sdist=False,
)
