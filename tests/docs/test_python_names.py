import importlib

import pytest


@pytest.mark.parametrize("package", ["align", "align.training"])
def test_every_name_in_a_stub_exists(package):
    module = importlib.import_module(package)
    assert [name for name in module.__all__ if not callable(getattr(module, name))] == []
