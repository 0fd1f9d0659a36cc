"""The pipelines. Each module here that defines `DATASET` declares one, under its own name."""

import importlib
import pkgutil

from quayline.pipeline import Dataset


def all_datasets() -> dict[str, Dataset]:
    modules = (
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {module.DATASET.name: module.DATASET for module in modules if hasattr(module, "DATASET")}
