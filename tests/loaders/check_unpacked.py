"""Quantises a tiny model by each scheme, unpacks it, and runs the source and the copy in their own loader.

Usage: check_unpacked.py PATH/TO/tensorloupe-cli [PART_OF_A_NAME]

It needs transformers, accelerate, bitsandbytes, compressed-tensors and mlx-lm, and so is no part of the
usual tests. A copy passes if it loads with no tensor missing or left over, and gives its source's outputs.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

CLI = Path(sys.argv[1]).resolve()
TOKENS = torch.arange(24)[None]
SIZES = {
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 64,
    "initializer_range": 0.1,
}


def unpack(source, copy):
    done = subprocess.run([CLI, "edit", source, "-o", copy, "--unpack"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return copy


def logits_of(model):
    with torch.no_grad():
        return model(TOKENS).logits.float()


def logits_of_copy(source, dtype=torch.float32):
    copy = unpack(source, source.with_name("copy"))
    model, report = AutoModelForCausalLM.from_pretrained(copy, dtype=dtype, output_loading_info=True)
    assert not any(report.values()), report
    return logits_of(model)


def dense_model(folder, model_type="llama", **settings):
    config = transformers.AutoConfig.for_model(model_type, **(SIZES | settings))
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return folder


def add_settings(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def gpt_oss(scratch):
    # With equal sizes, the shape of down_proj would hide a missing transpose.
    source = dense_model(scratch / "source", "gpt_oss", num_local_experts=4, intermediate_size=128)
    tensors = load_file(source / "model.safetensors")
    for name in [name for name in tensors if name.endswith(("experts.gate_up_proj", "experts.down_proj"))]:
        experts, inputs, outputs = tensors.pop(name).shape
        blocks = (experts, outputs, inputs // 32)
        tensors[f"{name}_blocks"] = torch.randint(256, (*blocks, 16), dtype=torch.uint8)
        tensors[f"{name}_scales"] = torch.randint(120, 124, blocks, dtype=torch.uint8)
    save_file(tensors, source / "model.safetensors", {"format": "pt"})
    add_settings(source, quantization_config={"quant_method": "mxfp4"})
    decoding = transformers.Mxfp4Config(dequantize=True)
    model = AutoModelForCausalLM.from_pretrained(source, quantization_config=decoding, dtype=torch.bfloat16)
    return logits_of(model), logits_of_copy(source, torch.bfloat16)


def bitsandbytes(scratch, model_type="llama", **settings):
    source = scratch / "source"
    config = transformers.BitsAndBytesConfig(**settings)
    dense = dense_model(scratch / "dense", model_type)
    AutoModelForCausalLM.from_pretrained(dense, quantization_config=config).save_pretrained(source)
    # Its kernels also round the activations, which is no part of the weights.
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    return logits_of(model.dequantize() if config.load_in_8bit else model), logits_of_copy(source)


def fp8_blocks(scratch):
    source = dense_model(scratch / "source")
    tensors = load_file(source / "model.safetensors")
    for name in [name for name in tensors if name.endswith("_proj.weight")]:
        rows, columns = tensors[name].shape
        tensors[name] = (tensors[name] * 500).to(torch.float8_e4m3fn)
        tensors[f"{name}_scale_inv"] = (1 + torch.rand(rows // 32, columns // 32)) / 700
    save_file(tensors, source / "model.safetensors", {"format": "pt"})
    add_settings(source, quantization_config={"quant_method": "fp8", "weight_block_size": [32, 32]})
    decoding = transformers.FineGrainedFP8Config(dequantize=True, weight_block_size=(32, 32))
    model = AutoModelForCausalLM.from_pretrained(source, quantization_config=decoding, dtype=torch.float32)
    return logits_of(model), logits_of_copy(source)


def compressed_tensors(scratch, preset, **settings):
    from compressed_tensors import ModelCompressor, QuantizationConfig
    from compressed_tensors.quantization import apply_quantization_config, disable_quantization

    source = scratch / "source"
    model = AutoModelForCausalLM.from_pretrained(dense_model(scratch / "dense"))
    config = QuantizationConfig(config_groups={preset: ["Linear"]}, ignore=["lm_head"], **settings)
    apply_quantization_config(model, config)
    largest_code = {"W4A16": 7, "W8A8": 127, "FP8": 448, "NVFP4": 6}[preset]
    for name, parameter in model.named_parameters():
        if name.endswith("weight_scale"):
            parameter.data = (torch.rand(parameter.shape) + 1).mul(0.3 / largest_code).to(parameter.dtype)
        elif name.endswith("scale"):
            parameter.data.fill_(1)
    compressor = ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    model.save_pretrained(source)
    compressor.update_config(source)
    decoding = transformers.CompressedTensorsConfig(run_compressed=False)
    model = AutoModelForCausalLM.from_pretrained(source, quantization_config=decoding, dtype=torch.float32)
    # The copy does not round its activations, so the source must not either.
    model.apply(disable_quantization)
    return logits_of(model.float()), logits_of_copy(source)


def mlx(scratch):
    import mlx.core as mx
    from mlx_lm import utils

    source = scratch / "source"
    model, config = utils.quantize_model(*utils.load_model(dense_model(scratch / "dense")), 32, 4)
    utils.save_model(source, model)
    utils.save_config(config, source / "config.json")
    folders = (source, unpack(source, scratch / "copy"))
    return [torch.tensor(utils.load_model(each)[0](mx.array(TOKENS.numpy())).tolist()) for each in folders]


def small_network():
    layers = [torch.nn.Linear(16, 16, bias=False), torch.nn.ReLU(), torch.nn.Linear(16, 8)]
    return torch.nn.Sequential(*layers).eval()


def pytorch_dynamic(scratch):
    quantised = torch.ao.quantization.quantize_dynamic(small_network(), dtype=torch.qint8)
    torch.save(quantised.state_dict(), scratch / "source.pt")
    copy = small_network()
    copy.load_state_dict(load_file(unpack(scratch / "source.pt", scratch / "copy.safetensors")))
    inputs = torch.randn(4, 16)
    first, last = (quantised[number].weight().dequantize() for number in (0, 2))
    return (inputs @ first.T).relu() @ last.T + quantised[2].bias(), copy(inputs).detach()


CASES = {
    "gpt-oss": gpt_oss,
    "bitsandbytes NF4": partial(bitsandbytes, load_in_4bit=True, bnb_4bit_quant_type="nf4"),
    "bitsandbytes FP4, nested": partial(bitsandbytes, load_in_4bit=True, bnb_4bit_use_double_quant=True),
    "bitsandbytes NF4 of GPT-2": partial(bitsandbytes, model_type="gpt2", load_in_4bit=True),
    "bitsandbytes INT8": partial(bitsandbytes, load_in_8bit=True),
    "FP8 blocks": fp8_blocks,
    "compressed-tensors W4A16": partial(compressed_tensors, preset="W4A16"),
    "compressed-tensors W8A8": partial(compressed_tensors, preset="W8A8"),
    "compressed-tensors NVFP4": partial(compressed_tensors, preset="NVFP4"),
    "compressed-tensors FP8 with a KV cache": partial(
        compressed_tensors, preset="FP8", kv_cache_scheme={"num_bits": 8, "type": "float"}
    ),
    "MLX": mlx,
    "PyTorch dynamic": pytorch_dynamic,
}


def main():
    # Some loaders decode to BF16, while a wrong layout gives an error near 1.
    largest_error = 0.03
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    failures = 0
    for name, case in CASES.items():
        if "".join(sys.argv[2:]) not in name:
            continue
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                of_source, of_copy = case(Path(scratch))
                error = float((of_copy - of_source).norm() / of_source.norm())
                assert error < largest_error, f"relative error {error:.1e}"
                print(f"ok    {name}: relative error {error:.1e}")
            except (AssertionError, RuntimeError, ValueError) as failure:
                failures += 1
                print(f"FAIL  {name}: {str(failure)[:300]}")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main())
