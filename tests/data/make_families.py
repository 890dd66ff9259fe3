"""Writes families/conversions.z: tiny random models, and what llama.cpp's converter makes of them.

Needs transformers, torch, sentencepiece and llama.cpp's source. The models are listed in family_cases.py.
"""

import argparse
import json
import sys
import tempfile
import zlib
from pathlib import Path

import torch
import transformers
from family_cases import all_cases
from family_settings import TOKENS
from safetensors.torch import load_file, save_file

ARCHIVE = Path(__file__).with_name("families") / "conversions.z"


def noise(name, shape):
    # MXFP4 has two codes in a byte, and a power of two for each block, where 127 stands for 1.
    if name.endswith("_blocks"):
        return torch.randint(0, 256, shape, dtype=torch.uint8)
    if name.endswith("_scales"):
        return torch.randint(124, 128, shape, dtype=torch.uint8)
    # Sixteenths are exact in BF16, and compress well.
    return (torch.randint(-16, 17, shape) / 16).to(torch.bfloat16)


def write_source(case, folder):
    model_class = getattr(transformers, case.model_class)
    config_class = getattr(transformers, case.config_class) if case.config_class else model_class.config_class
    model_class(config_class(**case.settings)).save_pretrained(folder)
    (folder / "generation_config.json").unlink(missing_ok=True)

    # The saved names count, since transformers saves many models in another layout than it runs them in.
    weights_path = folder / "model.safetensors"
    shapes = {name: tensor.shape for name, tensor in load_file(weights_path).items()}
    shapes = case.relayout(shapes)
    torch.manual_seed(zlib.crc32(case.name.encode()))
    save_file({name: noise(name, shapes[name]) for name in sorted(shapes)}, weights_path)

    config_path = folder / "config.json"
    config = case.published(json.loads(config_path.read_text()))
    del config["transformers_version"]
    config_path.write_text(json.dumps(config, sort_keys=True))


def write_tokens(converter):
    """Stands in for the converter's reading of a tokenizer. Only the number of tokens matters to a rule."""
    converter.gguf_writer.add_tokenizer_model("none")
    converter.gguf_writer.add_token_list([str(token) for token in range(TOKENS)])


def convert(case, source, target):
    # These are found only once llama.cpp's folder is on the path.
    import conversion
    import gguf

    # Some converters read these as well as the weights.
    side_files = {
        source / "tokenizer.json": {"model": {"vocab": list(range(TOKENS))}, "added_tokens": []},
        source / "preprocessor_config.json": {"image_mean": [0, 0, 0], "image_std": [1, 1, 1]},
    }
    for path, content in side_files.items():
        path.write_text(json.dumps(content))

    is_projector = case.architecture == "clip"
    kind = conversion.ModelType.MMPROJ if is_projector else conversion.ModelType.TEXT
    # The converter reads the config through transformers, which adds, drops and respells keys.
    config = case.published(conversion.ModelBase.load_hparams(source, is_mistral_format=False))
    source_class = conversion.get_model_architecture(config, kind)
    converter_class = conversion.get_model_class(source_class, mmproj=is_projector)
    converter_class.set_vocab = write_tokens
    converter_class.no_mtp = not case.keeps_prediction_layers
    file_type = gguf.LlamaFileType.ALL_F32
    converter_class(source, file_type, target, eager=True, hparams=config, **case.options).write()

    for path in side_files:
        path.unlink()


def counted(count, content):
    return count.to_bytes(4, "big") + content


def write_archive(folder):
    """As Qt reads it: a QDataStream's map from paths to contents, packed for qUncompress."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    fields = []
    for path in paths:
        fields += [path.relative_to(folder).as_posix().encode(), path.read_bytes()]
    stream = counted(len(paths), b"".join(counted(len(field), field) for field in fields))
    ARCHIVE.parent.mkdir(exist_ok=True)
    ARCHIVE.write_bytes(counted(len(stream), zlib.compress(stream, 9)))


def write_case(case, folder):
    write_source(case, folder / "source")
    convert(case, folder / "source", folder / "converted.gguf")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_cpp", type=Path, help="the folder of llama.cpp's source")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the models unpacked")
    arguments = parser.parse_args()
    sys.path[:0] = [str(arguments.llama_cpp), str(arguments.llama_cpp / "gguf-py")]

    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary) / "models"
        folder.mkdir()
        for case in all_cases():
            print(case.name)
            write_case(case, folder / case.name)
        write_archive(folder)


if __name__ == "__main__":
    main()
