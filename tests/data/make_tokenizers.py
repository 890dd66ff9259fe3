"""Writes prompts/tokenizers.z: tiny tokenizers, and the ids that their own libraries give for awkward texts.

Needs tokenizers, sentencepiece, gguf and llama.cpp's llama-tokenize.
"""

import argparse
import base64
import io
import json
import random
import re
import subprocess
import tempfile
import unicodedata
import zlib
from pathlib import Path

import gguf
import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, Tokenizer, models, processors, trainers
from tokenizers import normalizers as nz
from tokenizers import pre_tokenizers as pre

ROOT = Path(__file__).parents[2]
ARCHIVE = Path(__file__).with_name("prompts") / "tokenizers.z"
GROUPS = json.loads((ROOT / "resources/prompts/texts.json").read_text())
CORPUS = GROUPS["plain"] + GROUPS["awkward"]
SPECIALS = ["<unk>", "<s>", "</s>"]
TEXTS = [
    "".join(CORPUS),
    "",
    " <s>Hi</s> there  <mask> x<mask>  <tail>  y word words, Fine \x01☃ ☃☃ <s>",
    "".join(random.Random(1).choices("".join(CORPUS) + " " * 200, k=300)),
]
TEXTS.append(
    "".join(each for each in TEXTS[0] if not unicodedata.category(each).startswith("M") and each != "~")
)
# Since its release b9222, llama.cpp has mended how these split accents and "~". The last text has neither.
MENDED_SINCE = ("gpt-4o", "tekken", "deepseek-v3", "afmoe")


def train_sentencepiece(**options):
    """Its own few rules keep the precompiled map small."""
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as rules:
        rules.write("FB01\t66 69\nFF21\t41\n65 301\tE9\nA0\t20\nA\t20\n200B\t\n")
        rules.flush()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(CORPUS),
            model_writer=model,
            normalization_rule_tsv=rules.name,
            hard_vocab_limit=False,
            minloglevel=2,
            **options,
        )
    return model.getvalue()


def parsed(model):
    return sentencepiece_model_pb2.ModelProto.FromString(model)


def trained(model, trainer, normalizer=None, splitter=None):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.train_from_iterator(CORPUS, trainer)
    return tokenizer


def byte_level():
    """It is trained on unsplit text, so its merges reach across words and every cut shows in the ids."""
    alphabet = pre.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=1200, initial_alphabet=alphabet, special_tokens=SPECIALS)
    return trained(models.BPE(), trainer, splitter=pre.ByteLevel(add_prefix_space=False, use_regex=False))


def word_piece():
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    trainer = trainers.WordPieceTrainer(vocab_size=500, special_tokens=specials)
    tokenizer = trained(
        models.WordPiece(unk_token="[UNK]"), trainer, nz.BertNormalizer(), pre.BertPreTokenizer()
    )
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def variant(base, **parts):
    tokenizer = Tokenizer.from_str(base.to_str())
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    return tokenizer


def splitters():
    yield from (
        pre.Whitespace(),
        pre.WhitespaceSplit(),
        pre.Digits(True),
        pre.Digits(False),
        pre.FixedLength(3),
    )
    yield pre.CharDelimiterSplit("e")
    for behavior in ("removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"):
        yield from (pre.Punctuation(behavior), pre.Split(Regex(r"\s|(?=\d)"), behavior, invert=True))
    yield pre.Split(".", "isolated")
    yield from (pre.Metaspace("_", scheme, scheme == "always") for scheme in ("always", "first", "never"))


def normalisers():
    yield from (nz.NFC(), nz.NFD(), nz.NFKC(), nz.Lowercase(), nz.Nmt(), nz.Strip(), nz.Prepend("x"))
    yield from (
        nz.Sequence([nz.NFKD(), nz.StripAccents()]),
        nz.Replace(Regex(" {2,}"), " "),
        nz.Replace(".", "!"),
    )
    yield nz.BertNormalizer(lowercase=False)


def json_tokenizers(bytewise, pieces, unigram):
    to_bytes = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    yield from (variant(bytewise, pre_tokenizer=pre.Sequence([each, to_bytes])) for each in splitters())
    yield from (variant(bytewise, normalizer=each) for each in normalisers())
    framing = processors.TemplateProcessing("<s> $A </s> </s>", special_tokens=[("<s>", 1), ("</s>", 2)])
    added = variant(
        bytewise,
        normalizer=nz.Lowercase(),
        pre_tokenizer=pre.ByteLevel(),
        post_processor=processors.Sequence([processors.ByteLevel(), framing]),
    )
    added.add_special_tokens([AddedToken("<mask>", lstrip=True), AddedToken("<tail>", rstrip=True)])
    added.add_tokens([AddedToken("word", single_word=True), AddedToken("FINE", normalized=True)])
    yield from (added, pieces)

    marks = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}
    trainer = trainers.BpeTrainer(vocab_size=600, special_tokens=SPECIALS, **marks)
    yield trained(models.BPE(unk_token="<unk>", fuse_unk=True, **marks), trainer, splitter=pre.Whitespace())
    yield trained(
        models.BPE(), trainers.BpeTrainer(vocab_size=400, limit_alphabet=30), splitter=pre.Metaspace()
    )
    trainer = trainers.BpeTrainer(vocab_size=700, special_tokens=[f"<0x{byte:02X}>" for byte in range(256)])
    yield trained(models.BPE(byte_fallback=True, ignore_merges=True), trainer, splitter=pre.Metaspace())
    trainer = trainers.WordLevelTrainer(special_tokens=SPECIALS)
    yield trained(models.WordLevel(unk_token="<unk>"), trainer, splitter=pre.Whitespace())
    scored = Tokenizer(models.Unigram([(each.piece, each.score) for each in unigram.pieces], 0))
    character_map = nz.Precompiled(unigram.normalizer_spec.precompiled_charsmap)
    yield variant(scored, normalizer=character_map, pre_tokenizer=pre.Metaspace())


def case(name, file, content, ids):
    return {"name": name, "file": file, "content": content, "ids": ids}


def common_length(first, second):
    differences = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(first), len(second)))


def store_as_changes(cases):
    """Most files differ from the one before in a few bytes, so only those are kept, between two lengths."""
    before = b""
    for each in cases:
        content = each.pop("content")
        start = common_length(before, content)
        end = common_length(before[start:][::-1], content[start:][::-1])
        middle = base64.b64encode(content[start : len(content) - end]).decode()
        each |= {"same_start": start, "middle": middle, "same_end": end}
        before = content


class LlamaCpp:
    def __init__(self, program):
        self.program = program

    def case(self, name, keys):
        """Nothing if this release refuses the keys. llama-tokenize frames a text only if it gets a BOS."""
        with tempfile.NamedTemporaryFile(suffix=".gguf") as file:
            writer = gguf.GGUFWriter(file.name, "llama")
            for key, value in keys.items():
                kind = (
                    gguf.GGUFValueType.UINT32 if key.endswith("_id") else gguf.GGUFValueType.get_type(value)
                )
                if isinstance(value, bytes):
                    writer.add_precompiled_charsmap(value)
                else:
                    writer.add_key_value(f"tokenizer.ggml.{key}", value, kind)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.close()
            command = [self.program, "-m", file.name, "--ids", "--no-escape", "--log-disable", "--stdin"]
            runs = [
                subprocess.run(command, input=text.encode(), capture_output=True, check=False)
                for text in TEXTS
            ]
            if any(run.returncode for run in runs):
                print("llama-tokenize refuses", name)
                return None
            ids = [
                json.loads(run.stdout) if name not in MENDED_SINCE or run is runs[-1] else None
                for run in runs
            ]
            return case(name, "model.gguf", Path(file.name).read_bytes(), ids)


def keys_of_pieces(kind, model):
    pieces = parsed(model).pieces
    return {
        "model": kind,
        "tokens": [each.piece for each in pieces],
        "scores": [each.score for each in pieces],
        "token_type": [each.type for each in pieces],
        "unknown_token_id": 0,
        "bos_token_id": 1,
        "add_bos_token": True,
    }


def tokens_of(tokenizer):
    return [tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size())]


def gguf_keys(bytewise, pieces, unigram, by_score):
    tokens = tokens_of(bytewise)
    merges = [" ".join(pair) for pair in json.loads(bytewise.to_str())["model"]["merges"]]
    types = [3 if token in SPECIALS else 1 for token in tokens]
    facts = (ROOT / "resources/facts/pre_tokenizers.txt").read_text()
    for name in re.findall(r"(?m)^([\w.-]+) (?:[\w.-]+ )*= (?!.*space_marks)", facts):
        yield name, {"model": "gpt2", "pre": name, "tokens": tokens, "merges": merges, "token_type": types}
    yield "llama", keys_of_pieces("llama", by_score)
    yield "llama with no prefix", keys_of_pieces("llama", by_score) | {"add_space_prefix": False}
    spaces = {
        "add_space_prefix": True,
        "precompiled_charsmap": parsed(unigram).normalizer_spec.precompiled_charsmap,
    }
    yield "t5", keys_of_pieces("t5", unigram) | spaces
    yield "t5 that collapses", keys_of_pieces("t5", unigram) | spaces | {"remove_extra_whitespaces": True}
    marked = [token[2:] if token.startswith("##") else "▁" + token for token in tokens_of(pieces)[5:]]
    ids = {"unknown_token_id": 1, "bos_token_id": 2, "seperator_token_id": 3}
    yield "bert", {"model": "bert", "tokens": tokens_of(pieces)[:5] + marked} | ids


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_tokenize")
    llama_cpp = LlamaCpp(parser.parse_args().llama_tokenize)
    bytewise, pieces = byte_level(), word_piece()
    unigram = train_sentencepiece(vocab_size=400)
    by_score = train_sentencepiece(
        vocab_size=700, model_type="bpe", byte_fallback=True, remove_extra_whitespaces=False
    )

    cases = []
    for number, tokenizer in enumerate(json_tokenizers(bytewise, pieces, parsed(unigram))):
        ids = [tokenizer.encode(text).ids for text in TEXTS]
        cases.append(case(f"tokenizer.json {number}", "tokenizer.json", tokenizer.to_str().encode(), ids))
    lines = "\n".join(tokens_of(pieces)).encode()
    cases.append(case("vocab.txt", "vocab.txt", lines, [pieces.encode(text).ids for text in TEXTS]))
    for name, model in (("spiece.model", unigram), ("tokenizer.model", by_score)):
        processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        # SentencePiece itself does not look for special tokens.
        cases.append(
            case(name, name, model, [None if "<s>" in text else processor.encode(text) for text in TEXTS])
        )
    cases += filter(None, (llama_cpp.case(*each) for each in gguf_keys(bytewise, pieces, unigram, by_score)))

    store_as_changes(cases)
    data = json.dumps({"texts": TEXTS, "cases": cases}, separators=(",", ":")).encode()
    ARCHIVE.write_bytes(len(data).to_bytes(4, "big") + zlib.compress(data, 9))


if __name__ == "__main__":
    main()
