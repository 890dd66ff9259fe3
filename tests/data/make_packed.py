"""Writes packed/: a folder for each scheme, packed by its makers' code, with the weights that it decodes.

Usage: make_packed.py SOURCES. Needs transformers, bitsandbytes, compressed-tensors, nvidia-modelopt,
comfy-kitchen and mlx. SOURCES holds the folders auto_gptq, awq and gptqmodel (version 5) from those projects'
packages, of which only single modules are run.
"""

import ast
import importlib
import json
import sys
import types
from pathlib import Path
from unittest.mock import Mock

import bitsandbytes as bnb
import mlx.core as mx
import numpy as np
import torch
from comfy_kitchen.backends.eager import quantization as comfy
from compressed_tensors.compressors.naive_quantized.base import NaiveQuantizationCompressor
from compressed_tensors.compressors.nvfp4.base import NVFP4PackedCompressor
from compressed_tensors.compressors.nvfp4.helpers import unpack_fp4_from_uint8
from compressed_tensors.compressors.pack_quantized.base import PackedQuantizationCompressor
from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
from compressed_tensors.quantization.lifecycle.forward import dequantize
from compressed_tensors.quantization.quant_scheme import NVFP4A16
from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam
from modelopt.torch.quantization.qtensor import NVFP4QTensor
from safetensors.torch import save_file
from transformers import FineGrainedFP8Config
from transformers.integrations import finegrained_fp8, mxfp4

OUT = Path(__file__).with_name("packed")


class Fixture:
    def __init__(self, name, config=None, key="quantization_config"):
        self.key = key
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
            (self.folder / "config.json").write_text(json.dumps({self.key: self.config}) + "\n")


def module_without_its_package(sources, name):
    parts = name.split(".")
    for depth in range(1, len(parts)):
        package = sys.modules.setdefault(".".join(parts[:depth]), types.ModuleType(parts[depth - 1]))
        package.__path__ = [str(sources.joinpath(*parts[:depth]))]
    return importlib.import_module(name)


def function_without_its_module(path, name):
    [definition] = [node for node in ast.parse(path.read_text()).body if getattr(node, "name", "") == name]
    scope = {"torch": torch, "nn": torch.nn, "BaseQuantLinear": object, "log": Mock()}
    scope["QuantizeConfig"] = object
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


def gptq_corners(sources):
    """Codes that cross words, and the zero points of 0 that GPTQModel stores with a borrow."""
    layers = module_without_its_package(sources, "auto_gptq.nn_modules.qlinear.qlinear_cuda")
    to_v1 = function_without_its_module(
        sources / "gptqmodel/utils/model.py", "convert_gptq_v2_to_v1_format_module"
    )
    config = {"quant_method": "gptq", "group_size": 8}
    with (
        Fixture("gptq-3-bits", config) as plain,
        Fixture("gptqmodel", {**config, "meta": {"quantizer": ["gptqmodel:5.0.0"]}}) as borrowing,
    ):
        for bits in (2, 3, 4, 8):
            weight, groups = torch.randn(32, 32) / 50, torch.arange(32, dtype=torch.int32) // 8
            weight[::3] = weight[::3].abs()
            weight[:, ::8] = 0
            scales, zeros = grouped_grid(weight, groups, bits)
            layer = layers.QuantLinear(bits, 8, 32, 32, bias=False, weight_dtype=torch.float32)
            layer.pack(linear_with(weight), scales, zeros, groups)
            decoded = layer(torch.eye(32)).t()
            layer.scales = layer.scales.half()
            if bits == 3:
                plain.add("three", layer.state_dict(), decoded)
            # Taken as the second format, each zero point is one less, and many are 0.
            to_v1(Mock(qzeros=layer.qzeros), Mock(bits=bits))
            borrowing.add(f"bits{bits}", layer.state_dict(), decoded + scales[:, groups])


def odd_widths():
    groups = {str(bits): {"weights": {"num_bits": bits}} for bits in (3, 5, 6)}
    with Fixture("odd-widths", {"quant_method": "compressed-tensors", "config_groups": groups}) as fixture:
        for bits in (3, 5, 6):
            weight, settings = torch.randn(3, 64) / 50, QuantizationArgs(num_bits=bits, group_size=16)
            scales, _ = calculate_qparams(*weight.view(3, -1, 16).aminmax(dim=-1), settings)
            scheme = QuantizationScheme(targets=["Linear"], weights=settings)
            parts = PackedQuantizationCompressor.compress({"weight": weight, "weight_scale": scales}, scheme)
            fixture.add(f"int{bits}", parts, PackedQuantizationCompressor.decompress(parts, scheme)["weight"])


def nvfp4():
    weight = torch.randn(6, 48) / 50
    with Fixture("nvfp4-modelopt", {"quant_method": "modelopt", "quant_algo": "NVFP4"}) as fixture:
        packed, scales, whole = NVFP4QTensor.quantize(weight, 16)
        parts = {"weight": packed._quantized_data, "weight_scale": scales, "weight_scale_2": whole}
        decoded = packed.dequantize(torch.float32, scale=scales, double_scale=whole, block_sizes={-1: 16})
        fixture.add("m", parts, decoded)

    config = {"quant_method": "compressed-tensors", "format": "nvfp4-pack-quantized"}
    with Fixture("nvfp4-compressed", config) as fixture:
        scheme = QuantizationScheme(targets=["Linear"], **NVFP4A16)
        whole = generate_gparam(weight.min(), weight.max())
        scales, _ = calculate_qparams(*weight.view(6, -1, 16).aminmax(dim=-1), scheme.weights, whole)
        parts = NVFP4PackedCompressor.compress(
            {"weight": weight, "weight_scale": scales, "weight_global_scale": whole}, scheme
        )
        # Its decompress() would round to BF16.
        codes = unpack_fp4_from_uint8(parts["weight_packed"], 6, 48, torch.float32)
        decoded = dequantize(codes, parts["weight_scale"].float(), args=scheme.weights, global_scale=whole)
        fixture.add("m", parts, decoded)


def comfyui():
    def mark(name):
        return torch.tensor(list(json.dumps({"format": name}).encode()), dtype=torch.uint8)

    with Fixture("comfyui") as fixture:
        # Two tiles of scales each way.
        weight = torch.randn(144, 80) / 50
        whole = weight.abs().max() / (448 * 6)
        codes, scales = comfy.quantize_nvfp4(weight, whole)
        parts = {
            "weight": codes,
            "weight_scale": scales,
            "weight_scale_2": whole,
            "comfy_quant": mark("nvfp4"),
        }
        fixture.add("fp4", parts, comfy.dequantize_nvfp4(codes, whole, scales, torch.float32))
        codes = comfy.quantize_per_tensor_fp8(weight[:4], whole * 6)
        parts = {"weight": codes, "weight_scale": whole * 6, "comfy_quant": mark("float8_e4m3fn")}
        fixture.add("fp8", parts, comfy.dequantize_per_tensor_fp8(codes, whole * 6, torch.float32))


def mlx():
    config = {"group_size": 32, "bits": 4}
    with Fixture("mlx", config, key="quantization") as fixture:
        for bits in (2, 3, 4, 5, 6, 8):
            module = f"bits{bits}"
            if bits != config["bits"]:
                config[module] = {"group_size": 32, "bits": bits}
            weight = mx.array((torch.randn((2, 2, 64) if bits == 5 else (3, 64)) / 50).half().numpy())
            parts = mx.quantize(weight, 32, bits)
            decoded = mx.dequantize(parts[0], *(part.astype(mx.float32) for part in parts[1:]), 32, bits)
            *stored, decoded = (torch.from_numpy(np.array(part)) for part in (*parts, decoded))
            fixture.add(module, dict(zip(("weight", "scales", "biases"), stored, strict=True)), decoded)


if __name__ == "__main__":
    torch.manual_seed(0)
    bitsandbytes()
    fp8_blocks()
    compressed_tensors()
    microscaled()
    gptq(Path(sys.argv[1]))
    awq(Path(sys.argv[1]))
    gptq_corners(Path(sys.argv[1]))
    odd_widths()
    nvfp4()
    comfyui()
    mlx()
