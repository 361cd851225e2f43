import importlib.metadata

# An installed package registers its fixtures by itself.
if not importlib.metadata.entry_points(group="pytest11", name="skepdb"):
    from skepdb.pytest_plugin import skep, skep_settings, skep_warehouse  # noqa: F401
