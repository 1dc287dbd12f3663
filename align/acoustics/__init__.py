"""Features, models and their scores."""

from pathlib import Path

BUILT_IN = Path(__file__).with_name("english.model")
