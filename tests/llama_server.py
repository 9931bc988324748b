"""A pytest plugin: the fixture `llama_server` runs llama.cpp's real server on loopback.

The program and the converted model are kept in `~/.cache/fullcite`, so only the first run is slow.
"""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_WINDOW = 4096
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fullcite"


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    """The base URL, ending in `/v1`. Any model name and API key will do.

    Unless a request says otherwise, decoding is greedy and a reply ends after 96 tokens.
    """
    with serve(tmp_path_factory.mktemp("llama-server") / "log") as url:
        yield url


@contextmanager
def serve(log, model=MODEL):
    from filelock import FileLock

    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        program, weights = find_program(), find_weights(model)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT_WINDOW} --parallel 1 --temp 0 --predict 96"
    # Its default is a thread for each core of the machine, whether or not it may use them.
    threads = os.environ.get("OMP_NUM_THREADS", "2")
    command = [program, "--model", weights, "--alias", model, "--threads", threads, *options.split()]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            wait_until_ready(server, f"http://127.0.0.1:{port}/health", log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_until_ready(server, url, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(url, timeout=5):
            return
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')[-3000:]}")


def find_program():
    prefix = CACHE / "llama.cpp"
    if found := shutil.which("llama-server") or shutil.which("llama-server", path=prefix / "bin"):
        return found
    if not shutil.which("micromamba"):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("This test needs llama.cpp's `llama-server` on PATH, or `micromamba` to install it.")
    install = "micromamba create --yes --quiet --override-channels --channel conda-forge"
    subprocess.run([*install.split(), "--prefix", prefix, "llama.cpp=*=cpu*"], check=True)
    return prefix / "bin" / "llama-server"


def find_weights(model):
    path = CACHE / f"{model.split('/')[-1]}-Q8_0.gguf"
    if not path.exists():
        from huggingface_hub import snapshot_download

        folder = snapshot_download(model, allow_patterns=["*.json", "model.safetensors"])
        # An interrupted run must not leave half a file under the final name.
        convert(Path(folder), path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return path


def convert(folder, path):
    """Write a SmolLM2 checkpoint as a GGUF file with 8-bit weights."""
    import gguf

    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[gguf.MODEL_ARCH.LLAMA])
    for key, add in {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }.items():
        add(config[key])
    add_tokenizer(writer, folder)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, folder):
    import gguf
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    ids, control = range(tokenizer.get_vocab_size()), tokenizer.get_added_tokens_decoder()
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokenizer.id_to_token(i) for i in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if i in control else gguf.TokenType.NORMAL for i in ids])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_tensors(writer, folder, config):
    import gguf
    from safetensors import safe_open

    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    # The rotary embedding pairs rows i and i + half in transformers, and neighbours in llama.cpp.
    paired = [row for i in range(head_size // 2) for row in (i, i + head_size // 2)]
    with safe_open(folder / "model.safetensors", "pt") as checkpoint:
        for key in checkpoint.keys():  # noqa: SIM118 (not a dict)
            tensor = checkpoint.get_tensor(key).float()
            if key.endswith(("q_proj.weight", "k_proj.weight")):
                tensor = tensor.unflatten(0, (-1, head_size))[:, paired].flatten(0, 1)
            kind = gguf.GGMLQuantizationType["Q8_0" if tensor.dim() > 1 else "F32"]
            name = names.get_name(key.removesuffix(".weight")) + ".weight"
            writer.add_tensor(name, gguf.quantize(tensor.numpy(), kind), raw_dtype=kind)
