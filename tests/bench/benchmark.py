"""Measures the figures of docs/performance.md, each against a peer in the same run. run.sh starts it.

Usage: benchmark.py BUILD_FOLDER FOLDER [PART...]
"""

import json
import math
import os
import shutil
import statistics
import sys
from pathlib import Path

import prompt_inputs
from hub import Server
from inputs import EMBEDDING, Inputs
from measure import ROUNDS, medians, printed, run, whole
from peers import spectrum_error

PEERS = Path(__file__).with_name("peers.py")
SLOW_ROUNDS = 3
SQUARE_WEIGHT = "model.layers.0.self_attn.q_proj.weight"
FEED_FORWARD_WEIGHT = "model.layers.0.mlp.up_proj.weight"
FRAME_MILLISECONDS = 1000 / 60


def show(title, ours, peer, peer_title, target=None):
    """Each side's first number is its milliseconds, and its last its megabytes."""
    ratio = ours[0] / peer[0]
    verdict = "" if target is None else f", {'within' if ratio <= target else 'MISSES'} {target}x"
    print(
        f"{title}: {ours[0]:.1f} ms, {ours[-1]:.0f} MB; {peer_title}: {peer[0]:.1f} ms; {ratio:.3g}x{verdict}"
    )


def race(title, ours, peer, peer_title, target=None, rounds=ROUNDS):
    show(title, *medians(ours, peer, rounds=rounds), peer_title, target)


class Benchmark:
    def __init__(self, build, folder):
        self.program = build / "bin/tensorloupe-cli"
        self.benches = build / "tests/bench"
        self.ggml = folder / "llama/lib/libggml-base.so"
        self.files = Inputs(folder, folder / "llama/bin/llama-quantize")

    def cli(self, command, *names, flags=()):
        return whole(self.program, command, *(self.files[name] for name in names), *flags)

    def cat(self, *names):
        return whole("cat", *(self.files[name] for name in names))

    def peer(self, work, *operands):
        return printed(sys.executable, PEERS, work, *operands)

    def window(self, mode, name, operand):
        return printed(self.benches / "window_bench", mode, self.files[name], operand)

    def headers(self):
        ggml = self.peer("ggml_header", self.ggml, self.files["q4_k_m.gguf"])
        race("info on Q4_K_M", self.cli("info", "q4_k_m.gguf"), ggml, "ggml", 0.5)
        race(
            "info on 100,000 tensors",
            self.cli("info", "100k-tensors"),
            self.cli("info", "10k-tensors"),
            "a tenth",
            12,
        )
        race(
            "info on a sparse 1 TB",
            self.cli("info", "1tb.safetensors"),
            self.cli("info", "2kb.safetensors"),
            "2 kB",
        )
        race("--help", whole(self.program, "--help"), whole("cat", "--help"), "that of cat")

    def scans(self):
        model, as_json = "bf16.safetensors", ["--json"]
        for name, target in ((model, 1.6), ("bf16.pt", 1.6), ("q4_k_m.gguf", 3), ("q8_0.gguf", None)):
            peer = self.cat(name if "bf16" in name else model)
            race(f"stats on {name}", self.cli("stats", name, flags=as_json), peer, "cat of BF16", target)
        race("stats on GPT-2", self.cli("stats", "gpt2", flags=as_json), self.cat("gpt2"), "cat", 2)
        race("check on BF16", self.cli("check", model), self.cat(model), "cat", 1.2)
        two, one = (self.cli("stats", model, flags=[*as_json, "--threads", count]) for count in (2, 1))
        race("stats with two threads", two, one, "one", 0.55)
        for other in ("tuned.safetensors", "other.safetensors"):
            ours = self.cli("compare", model, other, flags=as_json)
            race(f"compare of BF16 with {other}", ours, self.cat(model, other), "cat of both", 1)
        ours = self.cli("compare", "q8_0.gguf", "q4_k_m.gguf", flags=as_json)
        race("compare of Q8_0 and Q4_K_M", ours, self.cat(model), "cat of BF16", 2.5)

    def division(self):
        model = self.files["bf16.safetensors"]
        for command, *operands in (
            ("stats", model),
            ("stats", model, FEED_FORWARD_WEIGHT),
            ("stats", self.files["q4_k_m.gguf"]),
            ("check", model),
            ("compare", self.files["q8_0.gguf"], self.files["q4_k_m.gguf"]),
            ("series", self.files["run"]),
        ):
            measure = printed(self.benches / "division_bench", command, *operands)
            [(longest, total, megabytes)] = medians(measure, rounds=5)
            title = f"longest piece of {command} on {Path(operands[-1]).name} with 64 threads"
            show(title, (longest, megabytes), (total,), "all pieces")

    def relatives(self):
        model, tuned = "bf16.safetensors", "tuned.safetensors"
        for other in (tuned, "other.safetensors"):
            # A part of a model gets no relation, even if it is all of it.
            unrelating = self.cli("compare", model, other, flags=["--json", "--match", "*"])
            ours = self.cli("compare", model, other, flags=["--json"])
            race(f"compare with {other}", ours, unrelating, "the same with no relation", 1.5)
        three = ("mixed.safetensors", tuned, model)
        ours = self.cli("mix", *three, flags=["--json"])
        race("mix of two parents", ours, self.cat(*three), "cat of all", 1.5)

    def experts(self):
        large, usual = (self.cli("info", name, flags=["--json"]) for name in ("deepseek-tenfold", "deepseek"))
        large, usual = medians(large, usual, rounds=SLOW_ROUNDS)
        print(f"info on DeepSeek-V3's shapes: {usual[0]:.0f} ms, {usual[-1]:.0f} MB; the target is 100 MB")
        [(milliseconds, megabytes)] = medians(self.cli("info", "deepseek-whole", flags=["--json"]), rounds=5)
        print(f"info on those in one file: {milliseconds:.0f} ms, {megabytes:.0f} MB; the target is 80 MB")
        show("info on ten times those tensors", large, usual, "a tenth", 12)
        [(*stalls, megabytes)] = medians(self.window("filter", "deepseek", "experts.17 up"), rounds=5)
        for action, stall in zip(("opens", "is filtered"), stalls, strict=True):
            show(f"longest stall while it {action}", (stall, megabytes), (FRAME_MILLISECONDS,), "a frame", 3)

    def prompts(self):
        folder = prompt_inputs.make(self.files.folder / "prompts")
        model, vocabulary = folder / "model", folder / "vocabulary.gguf"

        def tokenise(name):
            return whole(
                self.program, "prompt", model, "--text-file", folder / name, "--json", "--threads", 1
            )

        peer = self.peer("tokenizers_encode", model / "tokenizer.json", folder / "text.txt")
        race("prompt on 1 MB", tokenise("text.txt"), peer, "tokenizers' encode alone", 1, 7)
        ours = whole(self.program, "prompt", vocabulary, "--text", "Hello")
        peer = whole(self.ggml.parents[1] / "bin/llama-tokenize", "-m", vocabulary, "-p", "Hello")
        race("the first prompt of 150,000 tokens", ours, peer, "llama-tokenize", 1, 7)
        loading = whole(self.program, "prompt", model, "--text", "", "--json")
        long, short, empty = medians(tokenise("word.txt"), tokenise("tenth-of-word.txt"), loading, rounds=7)
        show(
            "one word of 1 MB, less loading",
            (long[0] - empty[0], long[-1]),
            (short[0] - empty[0],),
            "a tenth",
        )

    def checks(self):
        unverified = ["--no-checksums"]
        for name in ("bf16.safetensors", "q4_k_m.gguf"):
            ours = self.cli("check", name, flags=unverified)
            race(f"check --no-checksums on {name}", ours, self.cli("stats", name), "stats", 1.3)
        model = self.files["bf16.safetensors"]
        digest = run(["openssl", "dgst", "-sha256", "-r", model], keep_output=True).output[:64]
        blob = self.files.folder / f"sha256-{digest}"
        blob.unlink(missing_ok=True)
        blob.symlink_to(model)
        verified, plain, peer = medians(
            whole(self.program, "check", blob),
            whole(self.program, "check", blob, *unverified),
            whole("openssl", "dgst", "-sha256", model),
            rounds=7,
        )
        show(
            "what verifying adds to check", (verified[0] - plain[0], verified[-1]), peer, "openssl dgst", 1.2
        )

    def inside(self):
        for name, tensor in (("bf16.safetensors", EMBEDDING), ("q4_k_m.gguf", "token_embd.weight")):
            peer = self.cli("stats", name, flags=["--match", tensor, "--json"])
            for axis in (0, 1):
                ours = self.cli("channels", name, flags=[tensor, "--axis", axis, "--json"])
                race(f"channels along axis {axis} in {name}", ours, peer, "stats", 1.5)
        model = self.files["bf16.safetensors"]
        for tensor, rounds in ((SQUARE_WEIGHT, 7), (FEED_FORWARD_WEIGHT, 7), (EMBEDDING, SLOW_ROUNDS)):
            command = [self.program, "spectrum", model, tensor, "--json"]
            values = json.loads(run(command, keep_output=True).output)["singular_values"]
            race(
                f"spectrum of {tensor}, within {spectrum_error(model, tensor, values):.1g}",
                whole(*command),
                self.peer("gram_eigenvalues", model, tensor),
                "torch's Gram matrix and eigvalsh",
                1,
                rounds,
            )

    def editing(self):
        source, copy = self.files["bf16.gguf"], self.files.folder / "edited.gguf"
        edit = [self.program, "edit", source, "-o", copy, "--set", "general.name=edited"]
        script = Path(sys.executable).with_name("gguf-new-metadata")

        def afresh(*command):
            def measure():
                copy.unlink(missing_ok=True)
                os.sync()
                return whole(*command)()

            return measure

        unverified, verified, copying, python = medians(
            afresh(*edit, "--no-verify"),
            afresh(*edit),
            afresh("sh", "-c", 'cp "$0" "$1" && sync', source, copy),
            afresh(script, source, copy, "--general-name", "edited"),
            rounds=7,
        )
        copy.unlink()
        show("edit --no-verify of one key", unverified, copying, "cp and sync", 1.3)
        show("edit of one key", verified, python, "gguf-new-metadata", 0.2)

    def runs(self):
        steps = sorted(self.files["run"].iterdir())

        def stats_of_each():
            results = [run([self.program, "stats", step]) for step in steps]
            return sum(result.milliseconds for result in results), results[0].megabytes

        race("series of ten steps", self.cli("series", "run"), stats_of_each, "stats of each", 1.5, rounds=7)
        ours, tenth = (self.cli("stats", name) for name in ("20k-dumps", "2k-dumps"))
        race("stats on 20,000 dumps", ours, tenth, "a tenth", 12, rounds=7)

    def network(self):
        storage = Server(self.files.folder)
        hub = Server(self.files.folder, storage)
        cache = self.files.folder / "network-cache"
        variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": cache,
            "XDG_CACHE_HOME": cache,
            "NO_PROXY": "127.0.0.1",
        }
        setting = ["env", "-i", *(f"{name}={value}" for name, value in variables.items())]

        def afresh(measure):
            def measure_afresh():
                shutil.rmtree(cache, ignore_errors=True)
                storage.bytes_sent = 0
                return measure()

            return measure_afresh

        repository = f"bench/{self.files['deepseek'].name}"
        ours = whole(*setting, self.program, "info", f"hf://{repository}")
        peer = printed(*setting, sys.executable, PEERS, "get_safetensors_metadata", repository)
        race("info on 163 remote shards", afresh(ours), afresh(peer), "huggingface_hub", 1, SLOW_ROUNDS)
        for name, tensor in (
            ("bf16.safetensors", EMBEDDING),
            ("bf16.pt", EMBEDDING),
            ("bf16.gguf", "token_embd.weight"),
        ):
            url = f"http://127.0.0.1:{storage.server_port}/storage/{self.files[name].name}"
            afresh(whole(*setting, self.program, "dump", url, tensor, "--slice", "70000:70002"))()
            print(f"two rows of a remote {name}: {storage.bytes_sent / 1e6:.2f} MB fetched")

    def transposed(self):
        export = [EMBEDDING, "--npy", self.files.folder / "exported.npy"]
        for *command, flags in (("stats", []), ("compare", "bf16.safetensors", []), ("dump", export)):
            ours, twin = (self.cli(*command, name, flags=flags) for name in ("transposed.pt", "bf16.pt"))
            race(f"{command[0]} on transposed views", ours, twin, "contiguous", 4, rounds=7)
        export[-1].unlink()

    def packed(self):
        peer = self.cli("stats", "q4_k.gguf", flags=["--match", "token_embd.weight"])
        for name in ("nf4", "fp8"):
            race(f"stats on a weight in {name}", self.cli("stats", name, flags=["--unpack"]), peer, "Q4_K", 2)

    def libraries(self):
        for command, work, names in (
            ("info", "GGUFReader", ["q4_k_m.gguf"]),
            ("stats", "safetensors_stats", ["bf16.safetensors"]),
            ("stats", "gguf_stats", ["q4_k_m.gguf"]),
            ("compare", "torch_compare", ["bf16.safetensors", "other.safetensors"]),
        ):
            peer = self.peer(work, *(self.files[name] for name in names))
            race(f"{command} on {names[0]}", self.cli(command, *names), peer, work, rounds=SLOW_ROUNDS)

    def decoders(self):
        for target in ([], ["avx2"]):
            lines = run(
                [self.benches / "decode_bench", self.ggml, *target], keep_output=True
            ).output.splitlines()
            rates = {name: (float(ours), float(ggml)) for name, ours, ggml in map(str.split, lines)}
            ratios = {name: ours / ggml for name, (ours, ggml) in rates.items()}
            print(
                f"decoding with {target[0] if target else 'the best vectors'}, billions of values a second:"
            )
            for name, (ours, ggml) in rates.items():
                print(f"  {name:8} {ours:5.1f}; ggml: {ggml:4.1f}; {ratios[name]:.2g}x")
            least, mean = min(ratios.values()), statistics.geometric_mean(ratios.values())
            print(f"  least {least:.2g}x, geometric mean {mean:.2g}x")

    def profiler(self):
        for name in ("bf16.safetensors", "q4_k_m.gguf", "100k-tensors"):
            profile = json.loads(
                run([self.program, "profile", self.files[name], "--json"], keep_output=True).output
            )
            share = profile["measuring_ms"] / math.fsum(profile["phases"].values())
            print(f"profile on {name}: reading the clock is {share:.2%} of the time")

    def windows(self):
        launch = whole(self.benches / "window_bench", "launch", self.files["q4_k_m.gguf"])
        race("launch to a tree", launch, whole(self.benches / "empty_window"), "an empty chart", 4)
        for name, tensor in (
            ("bf16.safetensors", EMBEDDING),
            ("q4_k_m.gguf", "token_embd.weight"),
            ("transposed.pt", EMBEDDING),
        ):
            [(first, exact, megabytes)] = medians(self.window("picture", name, tensor))
            show(f"first picture in {name}", (first, megabytes), (exact,), "the exact one", 0.1)

    def stalls(self):
        views = ("Slice", "Histogram", "Values", "Shapes", "Timing")
        for name, view in [*(("tenfold.safetensors", view) for view in views), ("100k-tensors", "Slice")]:
            [stall] = medians(self.window("stall", name, view), rounds=SLOW_ROUNDS)
            show(f"longest stall in {view} of {name}", stall, (FRAME_MILLISECONDS,), "a frame", 3)

    def tenfold(self):
        for command, count in (("stats", 1), ("check", 1), ("profile", 1), ("compare", 2)):
            large, small = (
                self.cli(command, *[name] * count) for name in ("tenfold.safetensors", "bf16.safetensors")
            )
            race(f"{command} at ten times the size", large, small, "the model", rounds=5)
        [(first, exact, megabytes)] = medians(
            self.window("picture", "tenfold.safetensors", EMBEDDING), rounds=5
        )
        show("first picture at ten times the size", (first, megabytes), (exact,), "the exact one", 0.1)


PARTS = (
    "headers",
    "scans",
    "division",
    "relatives",
    "experts",
    "prompts",
    "checks",
    "inside",
    "editing",
    "runs",
    "network",
    "transposed",
    "packed",
    "decoders",
    "profiler",
    "windows",
    "libraries",
    "tenfold",
    "stalls",
)

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    benchmark = Benchmark(Path(sys.argv[1]), Path(sys.argv[2]))
    for part in sys.argv[3:] or PARTS:
        getattr(benchmark, part)()
