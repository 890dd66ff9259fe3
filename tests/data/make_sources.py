"""Writes NumPy, ONNX and distributed fixtures to sources/, with what their reference readers find in them.

Needs numpy, ml_dtypes, onnx, onnxruntime, onnx_ir, safetensors and torch. The tests need only its output.
"""

import json
import os
import shutil
import tempfile
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from safetensors.torch import save_file
from torch.distributed.checkpoint.format_utils import dcp_to_torch_save
from torch.distributed.tensor import Replicate, Shard, distribute_tensor, init_device_mesh

rng = np.random.default_rng(0)
expected = {}


def record(file, name, array):
    array = np.asarray(array)
    values = array.astype(np.float64).ravel().tolist()
    expected.setdefault(file, {})[name] = {"shape": list(array.shape), "values": values}


def noise(*shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def write_numpy():
    arrays = {
        "rows": noise(3, 4),
        "fortran": np.asfortranarray(noise(2, 3, 2, dtype=np.float64)),
        "swapped": np.arange(-2, 4, dtype=">i2").reshape(2, 3),
        "half": noise(5, dtype=">f2"),
        "flags": np.array([True, False]),
        "scalar": np.array(7, dtype=np.uint64),
        "empty": np.zeros((0, 3), np.float32),
    }
    for version, name in enumerate(["rows", "fortran", "swapped"], 1):
        with open(f"version{version}.npy", "wb") as file:
            np.lib.format.write_array(file, arrays[name], version=(version, 0))
        record(f"version{version}.npy", f"version{version}", np.load(f"version{version}.npy"))
    for file, save in [("stored.npz", np.savez), ("deflated.npz", np.savez_compressed)]:
        save(file, **arrays)
        for name, array in np.load(file).items():
            record(file, name, array)
    np.save("lost.npy", np.array([1, -2.5, 0.15625], ml_dtypes.bfloat16))
    np.save("objects.npy", np.array([{"a": 1}, os.getcwd], dtype=object))


def model_of(nodes, initializers, inputs=(), outputs=()):
    def untyped(names):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

    graph = helper.make_graph(nodes, "graph", untyped(inputs), untyped(outputs), initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def write_onnx_types():
    tensors = []
    floats = ["FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "FLOAT8E4M3FN"]
    for name in [*floats, "INT64", "INT32", "INT8", "UINT16", "UINT64", "INT4", "UINT4", "BOOL"]:
        kind = getattr(TensorProto, name)
        values = 3 * noise(3, 3)
        array = (abs(values) if name.startswith("U") else values).astype(
            helper.tensor_dtype_to_np_dtype(kind)
        )
        tensors.append(numpy_helper.from_array(array, f"raw.{name}"))
        tensors.append(helper.make_tensor(f"listed.{name}", kind, array.shape, array.ravel()))
    constant = numpy_helper.from_array(noise(2, 5), "constant")
    inner = [numpy_helper.from_array(noise(4), name) for name in ("then_weight", "else_weight")]
    branches = {f"{each.name[:4]}_branch": model_of([], [each], outputs=[each.name]).graph for each in inner}
    nodes = [
        helper.make_node("Constant", [], ["constant"], value=constant),
        helper.make_node("If", ["raw.BOOL"], ["out"], **branches),
    ]
    onnx.save(model_of(nodes, tensors), "types.onnx")
    for tensor in [*tensors, constant, *inner]:
        record("types.onnx", tensor.name, numpy_helper.to_array(tensor))

    Path("external").mkdir()
    model = model_of([], [numpy_helper.from_array(noise(6, 4), name) for name in "ab"])
    onnx.save(
        model, "external/model.onnx", save_as_external_data=True, location="weights.data", size_threshold=0
    )
    for tensor in onnx.load("external/model.onnx").graph.initializer:
        record("external/model.onnx", tensor.name, numpy_helper.to_array(tensor))


def run(path, **inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, inputs)


def write_onnx_packed():
    layouts = {
        "whole": (np.int8, (), {}),
        "columns": (np.uint8, (6,), {"axis": 1}),
        "blocks": (ml_dtypes.int4, (2, 6), {"axis": 0, "block_size": 2}),
    }
    nodes, tensors = [], []
    for name, (dtype, shape, attributes) in layouts.items():
        parts = {
            f"{name}_quantized": rng.integers(0, 8, (4, 6)).astype(dtype),
            f"{name}_scale": np.asarray(rng.random(shape), np.float32),
            f"{name}_zero_point": np.asarray(rng.integers(0, 8, shape)).astype(dtype),
        }
        tensors += [numpy_helper.from_array(array, part) for part, array in parts.items()]
        nodes.append(helper.make_node("DequantizeLinear", list(parts), [f"{name}_out"], **attributes))
    onnx.save(model_of(nodes, tensors, outputs=[f"{name}_out" for name in layouts]), "qdq.onnx")
    for name, weight in zip(layouts, run("qdq.onnx"), strict=True):
        record("qdq.onnx", name, weight)

    for file, symmetric in [("nbits.onnx", True), ("nbits-zeros.onnx", False)]:
        product = helper.make_node("MatMul", ["x", "weight"], ["y"], name="product")
        model = model_of([product], [numpy_helper.from_array(noise(40, 3), "weight")], ["x"], ["y"])
        quantiser = MatMulNBitsQuantizer(model, block_size=16, is_symmetric=symmetric)
        quantiser.process()
        onnx.save(quantiser.model.model, file)
        # The product with the identity is the weight as ONNX Runtime sees it.
        record(file, "weight", run(file, x=np.eye(40, dtype=np.float32))[0].T)


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.query = torch.nn.Linear(8, 8)
        self.up = torch.nn.Linear(8, 12, bias=False)

    def forward(self, x):
        return self.up(self.query(x))[..., :8]


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed_tokens = torch.nn.Embedding(20, 8)
        self.layers = torch.nn.ModuleList([Layer(), Layer()])
        self.pooler = torch.nn.Linear(8, 8)

    def forward(self, tokens):
        x = self.embed_tokens(tokens)
        for layer in self.layers:
            x = layer(x)
        return x


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed_tokens = torch.nn.Embedding(20, 8)
        self.lm_head = torch.nn.Linear(8, 20, bias=False)
        self.lm_head.weight = self.embed_tokens.weight

    def forward(self, tokens):
        return self.lm_head(self.embed_tokens(tokens))


class Namesakes(torch.nn.Module):
    """Its nodes and its bias suggest wrong names."""

    def __init__(self):
        super().__init__()
        self.encoder = torch.nn.ModuleDict({"proj": torch.nn.Linear(4, 4, bias=False)})
        self.proj, self.twice, self.first = (torch.nn.Linear(4, 4, bias=False) for _ in range(3))
        self.shift = torch.nn.Linear(4, 4)

    def forward(self, x):
        x = self.twice(self.twice(self.proj(self.encoder.proj(x))))
        return self.shift(self.first(x) + self.shift.bias)


def export(module, example, name):
    # As transformers does, this saves a tied weight under its first name alone.
    weights = {key: value.detach() for key, value in [*module.named_parameters(), *module.named_buffers()]}
    save_file(weights, f"{name}.safetensors")
    torch.onnx.export(module.eval(), (example,), f"{name}.onnx", dynamo=False)


def write_exports():
    export(Encoder(), torch.zeros(1, 3, dtype=torch.long), "encoder")
    export(Tied(), torch.zeros(1, 3, dtype=torch.long), "tied")
    quantize_dynamic("encoder.onnx", "encoder-int8.onnx", weight_type=QuantType.QInt8)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4))
    network(torch.randn(2, 3, 5, 5))
    export(network, torch.zeros(1, 3, 5, 5), "folded")


def write_misleading_names():
    torch.manual_seed(0)
    export(Namesakes(), torch.zeros(1, 3, 4), "namesakes")
    quantization = torch.ao.quantization
    layers = [quantization.QuantStub(), torch.nn.Conv2d(2, 2, 1), torch.nn.Flatten(), torch.nn.Linear(8, 4)]
    network = torch.nn.Sequential(*layers).eval()
    network.qconfig = quantization.get_default_qconfig("x86")
    observed = quantization.prepare(network)
    observed(torch.randn(1, 2, 2, 2))
    torch.save(quantization.convert(observed).state_dict(), "quantised.pt")


def save_shard(rank, meeting):
    dist.init_process_group("gloo", init_method=f"file://{meeting}", rank=rank, world_size=2)
    mesh = init_device_mesh("cpu", (2,))
    torch.manual_seed(0)
    placements = {"rows": Shard(0), "columns": Shard(1), "copied": Replicate()}
    state = {name: distribute_tensor(torch.randn(5, 3), mesh, [place]) for name, place in placements.items()}
    state["cube"] = distribute_tensor(torch.randn(2, 3, 4).bfloat16(), mesh, [Shard(1)])
    state["short"] = distribute_tensor(torch.randn(1, 2), mesh, [Shard(0)])
    dcp.save({"model": state, "step": 7}, checkpoint_id="sharded")
    dist.destroy_process_group()


def write_distributed():
    with tempfile.TemporaryDirectory() as scratch:
        torch.multiprocessing.spawn(save_shard, (f"{scratch}/meeting",), nprocs=2)
        dcp_to_torch_save("sharded", f"{scratch}/whole.pt")
        for name, tensor in torch.load(f"{scratch}/whole.pt")["model"].items():
            record("sharded", f"model.{name}", tensor.double())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(__file__).resolve().parent / "sources"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.chdir(folder)
    torch.manual_seed(0)
    write_numpy()
    write_onnx_types()
    write_onnx_packed()
    write_exports()
    write_distributed()
    write_misleading_names()
    Path("expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
