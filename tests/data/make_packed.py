"""Writes packed/: a folder for each scheme, packed by its makers' code, with the weights that it decodes.

Usage: make_packed.py SOURCES. Needs transformers, bitsandbytes and compressed-tensors. SOURCES holds the
folders auto_gptq, awq and gptqmodel from those projects' packages, of which only single modules are run.
"""

import ast
import importlib
import json
import sys
import types
from pathlib import Path
from unittest.mock import Mock

import bitsandbytes as bnb
import torch
from compressed_tensors.compressors.naive_quantized.base import NaiveQuantizationCompressor
from compressed_tensors.compressors.pack_quantized.base import PackedQuantizationCompressor
from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
from compressed_tensors.quantization.utils import calculate_qparams
from safetensors.torch import save_file
from transformers import FineGrainedFP8Config
from transformers.integrations import finegrained_fp8, mxfp4

OUT = Path(__file__).with_name("packed")


class Fixture:
    def __init__(self, name, config=None):
        self.folder, self.config, self.stored, self.expected = OUT / name, config, {}, {}

    def __enter__(self):
        return self

    def add(self, module, parts, weight):
        self.stored |= {
            f"{module}.{name}": part.detach().contiguous().clone() for name, part in parts.items()
        }
        self.expected[f"{module}.weight"] = weight.detach().float().contiguous()

    def __exit__(self, *_):
        self.folder.mkdir(parents=True, exist_ok=True)
        save_file(self.stored, self.folder / "model.safetensors")
        save_file(self.expected, self.folder / "expected.sft")
        if self.config:
            (self.folder / "config.json").write_text(json.dumps({"quantization_config": self.config}) + "\n")


def module_without_its_package(sources, name):
    parts = name.split(".")
    for depth in range(1, len(parts)):
        package = sys.modules.setdefault(".".join(parts[:depth]), types.ModuleType(parts[depth - 1]))
        package.__path__ = [str(sources.joinpath(*parts[:depth]))]
    return importlib.import_module(name)


def function_without_its_module(path, name):
    [definition] = [node for node in ast.parse(path.read_text()).body if getattr(node, "name", "") == name]
    scope = {"torch": torch, "nn": torch.nn, "BaseQuantLinear": object, "log": Mock()}
    exec(ast.unparse(definition), scope)
    return scope[name]


def linear_with(weight):
    linear = torch.nn.Linear(*reversed(weight.shape), bias=False)
    linear.weight.data = weight
    return linear


def grouped_grid(weight, groups, bits):
    """Scales that F16 holds, and zero points, for the columns' groups."""
    parts = [weight[:, groups == group] for group in groups.unique()]
    low, high = (torch.stack([extreme(part, 1) for part in parts], 1) for extreme in (torch.amin, torch.amax))
    scales = (1.3 * (high - low) / (2**bits - 2)).half().float()
    return scales, (-low / scales).ceil().clamp(min=1)


def bitsandbytes():
    with Fixture("bitsandbytes") as fixture:
        for module, shape, options in (
            ("nf4", (7, 45), {"quant_type": "nf4"}),
            ("fp4", (4, 64), {"quant_type": "fp4", "blocksize": 128}),
            ("nested", (66, 256), {"quant_type": "nf4", "compress_statistics": True}),
            ("as_bf16", (4, 32), {"quant_type": "nf4", "quant_storage": torch.bfloat16}),
        ):
            codes, state = bnb.functional.quantize_4bit(torch.randn(shape), **options)
            parts = {f"weight.{name}": part for name, part in state.as_dict(packed=True).items()}
            fixture.add(module, {"weight": codes, **parts}, bnb.functional.dequantize_4bit(codes, state))
        layer = bnb.nn.Linear8bitLt(24, 5, bias=False, has_fp16_weights=False).to("cpu")
        parts = layer.state_dict()
        fixture.add("int8", parts, bnb.functional.int8_vectorwise_dequant(parts["weight"], parts["SCB"]))


def fp8_blocks():
    config = FineGrainedFP8Config(weight_block_size=(4, 16))
    quantise = finegrained_fp8.Fp8Quantize(Mock(quantization_config=config))._quantize_one
    with Fixture("fp8-blocks", {"quant_method": "fp8", "weight_block_size": [4, 16]}) as fixture:
        for module, shape, rows, columns in (
            ("whole", (8, 32), 8, 32),
            ("edges", (8, 48), 6, 35),
            ("stack", (3, 8, 32), 8, 32),
        ):
            codes, scales = quantise("x.weight", torch.randn(shape) / 50).values()
            codes = codes[..., :rows, :columns]
            weight = finegrained_fp8._dequantize_fp8_weight(codes, scales, [4, 16], torch.float32)
            fixture.add(module, {"weight": codes, "weight_scale_inv": scales}, weight)


def compressed_tensors():
    with Fixture("compressed-tensors", {"quant_method": "compressed-tensors"}) as fixture:
        for module, compressor, arguments in (
            ("fp8_tensor", NaiveQuantizationCompressor, {"type": "float", "strategy": "tensor"}),
            ("fp8_rows", NaiveQuantizationCompressor, {"type": "float", "strategy": "channel"}),
            ("int8_rows", NaiveQuantizationCompressor, {"strategy": "channel"}),
            ("int4", PackedQuantizationCompressor, {"num_bits": 4, "group_size": 16}),
            (
                "int4_zeros",
                PackedQuantizationCompressor,
                {"num_bits": 4, "group_size": 16, "symmetric": False},
            ),
            ("int8_zeros", PackedQuantizationCompressor, {"strategy": "channel", "symmetric": False}),
        ):
            weight, settings = torch.randn(10, 48) / 50, QuantizationArgs(**arguments)
            groups = (
                weight.view(1, 1, -1)
                if settings.strategy == "tensor"
                else weight.view(10, -1, settings.group_size or 48)
            )
            scales, zeros = calculate_qparams(groups.amin(-1), groups.amax(-1), settings)
            if settings.strategy == "tensor":
                scales, zeros = scales.view(1), zeros.view(1)
            scheme = QuantizationScheme(targets=["Linear"], weights=settings)
            parts = compressor.compress(
                {"weight": weight, "weight_scale": scales, "weight_zero_point": zeros}, scheme
            )
            fixture.add(module, parts, compressor.decompress(parts, scheme)["weight"])


def microscaled():
    blocks = torch.randint(256, (2, 3, 2, 16), dtype=torch.uint8)
    scales = torch.randint(115, 130, (2, 3, 2), dtype=torch.uint8)
    # Transformers goes on to swap the last two axes, for its own dense layout.
    weight = mxfp4.convert_moe_packed_tensors(blocks, scales, dtype=torch.float32).transpose(1, 2)
    with Fixture("mxfp4") as fixture:
        fixture.add("hub", {"weight_blocks": blocks, "weight_scales": scales}, weight)
        fixture.add("original", {"weight.blocks": blocks, "weight.scales": scales}, weight)


def gptq(sources):
    layers = module_without_its_package(sources, "auto_gptq.nn_modules.qlinear.qlinear_cuda")
    to_v2 = function_without_its_module(
        sources / "gptqmodel/utils/model.py", "convert_gptq_v1_to_v2_format_module"
    )
    config = {"quant_method": "gptq", "bits": 4, "group_size": 8}
    with (
        Fixture("gptq", config) as first,
        Fixture("gptq-v2", {**config, "checkpoint_format": "gptq_v2"}) as second,
    ):
        for module, bits in (("four", 4), ("eight", 8), ("two", 2), ("reordered", 4)):
            weight, groups = torch.randn(32, 32) / 50, torch.arange(32, dtype=torch.int32) // 8
            groups = groups[torch.randperm(32)] if module == "reordered" else groups
            layer = layers.QuantLinear(bits, 8, 32, 32, bias=False, weight_dtype=torch.float32)
            layer.pack(linear_with(weight), *grouped_grid(weight, groups, bits), groups)
            decoded = layer(torch.eye(32)).t()
            layer.scales = layer.scales.half()
            first.add(module, layer.state_dict(), decoded)
            to_v2(Mock(qzeros=layer.qzeros), bits, torch.int32)
            second.add(module, layer.state_dict(), decoded)


def awq(sources):
    gemm = module_without_its_package(sources, "awq.modules.linear.gemm")
    weight = torch.randn(32, 48) / 50
    scales, zeros = (part.t().contiguous() for part in grouped_grid(weight, torch.arange(48) // 8, 4))
    layer = gemm.WQLinear_GEMM.from_linear(linear_with(weight), 4, 8, scales=scales, zeros=zeros)
    with Fixture("awq", {"quant_method": "awq", "bits": 4, "group_size": 8, "version": "gemm"}) as fixture:
        decoded = gemm.dequantize_gemm(layer.qweight, layer.qzeros, layer.scales.float(), 4, 8)
        fixture.add("gemm", layer.state_dict(), decoded.t())


if __name__ == "__main__":
    torch.manual_seed(0)
    bitsandbytes()
    fp8_blocks()
    compressed_tensors()
    microscaled()
    gptq(Path(sys.argv[1]))
    awq(Path(sys.argv[1]))
