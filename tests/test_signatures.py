"""Tools that read signatures, such as autospec, evaluate the annotations."""

import importlib
import inspect

import pytest


@pytest.mark.parametrize("package", ["", ".plots", ".search", ".study"])
def test_public_signatures_can_be_read(package):
    module = importlib.import_module(f"fuzzy_gbml{package}")
    public = [getattr(module, name) for name in module.__all__]
    members = [
        member
        for each in filter(inspect.isclass, public)
        for name, member in inspect.getmembers(each)
        if name == "__init__" or not name.startswith("_")
    ]
    signatures = [*map(inspect.signature, filter(inspect.isfunction, public + members))]
    assert signatures
