"""Finds a local model's GGUF file, fetching it once if need be."""

import fcntl
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

_OnProgress = Callable[[str, int, int], None]  # the activity, the amount done, and the total
_SMOLLM_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def find(model: str, on_progress: _OnProgress) -> Path:
    """`model` is a file, OWNER/REPOSITORY, or OWNER/REPOSITORY/FILE.gguf."""
    if os.path.isfile(path := os.path.expanduser(model)):
        with open(path, "rb") as file:
            if file.read(4) != b"GGUF":
                raise ValueError("this is not a GGUF file")
        return Path(path)
    parts = model.split("/")
    if len(parts) < 2 or parts[0] in ("", ".", "..", "~") or parts[1].endswith(".gguf"):
        raise ValueError("there is no such file, and it is not a Hugging Face name such as OWNER/REPOSITORY")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ditto", "models")
    cache.mkdir(parents=True, exist_ok=True)
    target = cache / f"{'--'.join(parts).removesuffix('.gguf')}.gguf"
    with (cache / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _fetch("/".join(parts[:2]), "/".join(parts[2:]), Path(scratch), on_progress).replace(target)
    return target


def _fetch(repository: str, name: str, scratch: Path, on_progress: _OnProgress) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if repository.startswith("HuggingFaceTB/SmolLM2-") and repository.endswith("-Instruct") and not name:
        from ditto.providers.local import smollm

        for each in _SMOLLM_FILES:
            _download(repository, each, scratch, on_progress)
        return smollm.convert(scratch, lambda done, total: on_progress(f"Converting {repository}", done, total))
    return _download(repository, name or _choose_file(repository), scratch, on_progress)


def _choose_file(repository: str) -> str:
    from huggingface_hub import model_info

    try:
        names = [each.rfilename for each in model_info(repository).siblings or ()]
    except Exception as error:
        raise ValueError(f"cannot find {repository} on Hugging Face: {_first_line(error)}") from None
    unsplit = sorted(name for name in names if name.endswith(".gguf") and "-of-0" not in name and "mmproj" not in name)
    if not unsplit:
        raise ValueError("this repository has no single GGUF file; only SmolLM2's own weights are converted")
    return next((name for size in ("q4_k_m", "q8_0") for name in unsplit if size in name.lower()), unsplit[0])


def _download(repository: str, name: str, folder: Path, on_progress: _OnProgress) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class DownloadProgress(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            if (self.total or 0) > 10_000_000:
                on_progress(f"Downloading {repository}", int(self.n), int(self.total))

    try:
        return Path(hf_hub_download(repository, name, local_dir=folder, tqdm_class=DownloadProgress))
    except Exception as error:
        raise ValueError(f"cannot download {name} from {repository}: {_first_line(error)}") from None


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
