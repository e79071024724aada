"""Keeps a rival that is built on litellm from downloading or reporting anything, and from reusing earlier replies."""

import atexit
import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path


def prepare():
    """Call this before importing the rival."""
    home = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    tokenizers = Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers"
    os.environ.update(
        dict.fromkeys(("HOME", "XDG_CACHE_HOME", "HF_HOME", "CURATOR_CACHE_DIR", "DOCETL_HOME_DIR"), home),
        TIKTOKEN_CACHE_DIR=str(tokenizers),
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        TELEMETRY_ENABLED="false",
        CURATOR_VIEWER="0",
        HF_HUB_OFFLINE="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        OPENAI_AGENTS_DISABLE_TRACING="1",
        DO_NOT_TRACK="1",
    )
