import numpy as np
import pytest
import soundfile


@pytest.fixture
def make(tmp_path):
    """Build a corpus from {name: text or bytes}. Names given alone become a second of silence."""

    def build(*audio, **options):
        for item in audio:
            for name, content in item.items() if isinstance(item, dict) else [(item, None)]:
                path = tmp_path / options.get("folder", "corpus") / name
                path.parent.mkdir(parents=True, exist_ok=True)
                if content is None:
                    soundfile.write(path, np.zeros((8000, options.get("channels", 1))), 8000, format="WAV")
                else:
                    path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / options.get("folder", "corpus")

    return build
