"""Dividing audio into speech and silence, and speech by the sex of the voice."""

from pathlib import Path

BUILT_IN = Path(__file__).with_name("voices.model")
SPEECH, MALE, FEMALE = "speech", "male", "female"
