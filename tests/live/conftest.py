"""Real model servers on loopback, each started once and ended with the session."""

import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest
from support.project import eventually, plain_environment
from support.servers import free_port

from ditto.providers.local import weights

# Ollama cannot read the template in the GGUF file.
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH; `make test-live` installs it")


@contextmanager
def serving(argv, env, health_url, log):
    def is_up():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(health_url, trust_env=False).is_success

    with log.open("w") as file, subprocess.Popen(argv, env=env, stdout=file, stderr=file) as process:
        try:
            eventually(is_up, 120)
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def gguf():
    return weights.find("HuggingFaceTB/SmolLM2-360M-Instruct", lambda *progress: None)


@pytest.fixture(scope="session")
def llama_server(gguf, tmp_path_factory):
    """Its address, without /v1. It answers to any model name."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    argv = [program("llama-server"), "-m", gguf, "--host", "127.0.0.1", "--port", str(port)]
    argv += ["-c", "4096", "-np", "1", "-t", "2", "--temp", "0", "--offline", "--no-ui"]
    with serving(argv, plain_environment(), f"{address}/health", tmp_path_factory.mktemp("llama") / "log"):
        yield address


@pytest.fixture(scope="session")
def ollama(gguf, tmp_path_factory):
    """Its address, without /v1. Its one model is `smol`."""
    home, address = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    env = plain_environment() | {"HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(f'FROM {gguf}\nTEMPLATE """{CHATML}"""\nPARAMETER num_thread 2\n')
    with serving([program("ollama"), "serve"], env, address, home / "log"):
        subprocess.run([program("ollama"), "create", "smol"], cwd=home, env=env, check=True, capture_output=True)
        yield address
    shutil.rmtree(home / ".ollama")  # it holds a copy of the weights
