#include "model/reading/formats/pytorch/pickled_objects.h"

#include <algorithm>

#include "model/base/text/text.h"

namespace loupe {
namespace {

// docs/formats.md links to this list. An entry covers everything beneath it.
// clang-format off
constexpr auto kUnsafe = std::to_array<std::string_view>({
    "os", "posix", "nt", "subprocess", "commands", "pty", "sys", "shutil", "socket", "webbrowser", "runpy",
    "importlib", "ctypes", "code", "pdb", "bdb", "timeit", "cProfile", "profile", "pip", "asyncio",
    "multiprocessing", "requests", "urllib", "http", "pickle", "_pickle", "marshal", "pydoc", "pkgutil",
    "builtins.eval", "builtins.exec", "builtins.execfile", "builtins.compile", "builtins.open",
    "builtins.__import__", "builtins.apply", "builtins.breakpoint",
    "operator.attrgetter", "operator.methodcaller", "_operator.attrgetter", "_operator.methodcaller",
    "types.CodeType", "types.FunctionType", "dill._dill._create_code", "dill._dill._create_function",
    "cloudpickle.cloudpickle._make_function", "cloudpickle.cloudpickle._builtin_type",
    "numpy.testing", "torch.hub", "torch.load", "torch.serialization.load", "torch.storage._load_from_bytes",
    "torch.utils.collect_env",
});
/// A dotted name can reach these through any module that imports them.
constexpr auto kUnsafeAnywhere = std::to_array<std::string_view>({
    "os", "subprocess", "sys", "__builtins__", "__globals__",
});
// clang-format on

constexpr auto kTorchsOwn =
    std::to_array<std::string_view>({"torch", "__torch__", "collections.OrderedDict"});

bool isUnder(std::string_view name, std::span<const std::string_view> roots) {
  return std::ranges::any_of(roots, [&](std::string_view root) {
    return name.starts_with(root) && (name.size() == root.size() || name[root.size()] == '.');
  });
}

bool isUnsafe(std::string_view name) {
  const auto parts = split(name, '.');
  return isUnder(name, kUnsafe) || std::ranges::find_first_of(parts, kUnsafeAnywhere) != parts.end();
}

}  // namespace

void judgePickleGlobals(Checkpoint& checkpoint) {
  for (const std::string& name : checkpoint.pickleGlobals) {
    if (isUnsafe(name)) {
      checkpoint.findings.push_back(
          {codes::kUnsafeGlobal,
           fmt::format("the pickle names {}, which can run commands or code; nothing was run here, but do "
                       "not torch.load this file unless you trust it",
                       printable(name))});
    } else if (!isUnder(name, kTorchsOwn)) {
      checkpoint.findings.push_back(
          {codes::kPickleGlobal,
           fmt::format("the pickle names {}, which is not torch's own; nothing was run here",
                       printable(name))});
    }
  }
}

}  // namespace loupe
