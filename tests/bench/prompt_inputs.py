"""A byte-level BPE of 150,000 tokens, trained on the installed Python packages, as a folder and as a GGUF."""

import json
import sysconfig
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers

VOCABULARY = 150_000
TEXT_BYTES = 1_000_000
# Qwen 2's.
PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def train(texts):
    tokenizer = Tokenizer(models.BPE())
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(PATTERN), "isolated"), to_bytes]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=VOCABULARY, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def write_gguf(tokenizer, path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list([tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size())])
    writer.add_token_merges([" ".join(pair) for pair in json.loads(tokenizer.to_str())["model"]["merges"]])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()


def make(folder):
    """Writes what is missing, and returns the folder."""
    if (folder / "vocabulary.gguf").exists():
        return folder
    (folder / "model").mkdir(parents=True, exist_ok=True)
    files = sorted(Path(sysconfig.get_path("purelib")).rglob("*.py"))
    texts = [file.read_text(errors="ignore") for file in files]
    text = "".join(texts).encode("ascii", "ignore")
    (folder / "text.txt").write_bytes(text[:TEXT_BYTES])
    word = bytes(filter(lambda byte: chr(byte).isalpha(), text[: 4 * TEXT_BYTES]))
    (folder / "word.txt").write_bytes(word[:TEXT_BYTES])
    (folder / "tenth-of-word.txt").write_bytes(word[: TEXT_BYTES // 10])
    tokenizer = train(texts)
    assert tokenizer.get_vocab_size() == VOCABULARY
    tokenizer.save(str(folder / "model/tokenizer.json"))
    save_file({"weight": np.zeros(1, np.float32)}, folder / "model/model.safetensors")
    write_gguf(tokenizer, folder / "vocabulary.gguf")
    return folder
