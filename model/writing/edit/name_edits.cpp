#include <re2/re2.h>
#include <unordered_map>
#include "model/base/text/text.h"
#include "model/meaning/families/rules.h"
#include "model/reading/formats/gguf/gguf.h"
#include "model/writing/edit/editing.h"

namespace loupe {
namespace {

/// Nothing stands for a tensor that is dropped.
using NewNames = std::map<std::string, std::optional<std::string>, std::less<>>;

constexpr size_t kLongestGgufName = 63;

/// Whatever refers to a tensor by its name follows it.
template <class Item, class NameOf, class SetName>
void followNames(std::vector<Item>& items, const NewNames& names, const NameOf& nameOf,
                 const SetName& setName) {
  std::vector<Item> kept;
  kept.reserve(items.size());
  for (Item& item : items) {
    const std::optional<std::string> name = nameOf(item);
    if (const auto found = name ? names.find(*name) : names.end(); found != names.end()) {
      const std::optional<std::string>& newName = found->second;
      if (!newName) continue;
      setName(item, *newName);
    }
    kept.push_back(std::move(item));
  }
  items = std::move(kept);
}

void applyNames(Editing& editing, const NewNames& names) {
  Checkpoint& checkpoint = editing.checkpoint;
  auto& marked = editing.changed().tensors;
  for (const auto& [before, after] : names) marked.erase(before);
  for (const auto& [before, after] : names)
    if (after) marked.insert(*after);
  followNames(
      checkpoint.tensors, names, [](const TensorInfo& tensor) { return std::optional(tensor.name); },
      [](TensorInfo& tensor, const std::string& name) { tensor.name = name; });
  std::erase_if(checkpoint.findings, [&](const Finding& finding) {
    return finding.code == codes::kGgmlRefuses &&
           finding.code.cause == codes::kGgmlRefuses.because(63).cause &&
           names.contains(finding.tensor.value_or(""));
  });
  followNames(
      checkpoint.findings, names, [](const Finding& finding) { return finding.tensor; },
      [](Finding& finding, const std::string& name) { finding.tensor = name; });
  followNames(
      checkpoint.metadata, names,
      [](const MetadataEntry& entry) {
        return entry.key.starts_with(kComfyShapePrefix)
                   ? std::optional(entry.key.substr(kComfyShapePrefix.size()))
                   : std::nullopt;
      },
      [](MetadataEntry& entry, const std::string& name) {
        entry.key = std::string(kComfyShapePrefix) + name;
        entry.storedAt = {};
      });
}

void refuseBadName(const std::string& name, bool isGguf) {
  if (name.empty() || !isUtf8(name) || (!isGguf && name == "__metadata__"))
    throw Error("'{}' cannot be a tensor's name", printable(name, 200));
  if (isGguf && name.size() > kLongestGgufName)
    throw Error("'{}' is longer than the {} bytes that ggml allows", printable(name, 200), kLongestGgufName);
}

/// Throws an Error for a glob that matches none.
std::set<std::string_view> namesMatching(std::span<const std::string> globs,
                                         const std::vector<TensorInfo>& tensors) {
  std::set<std::string_view> all;
  for (const TensorInfo& tensor : tensors) all.insert(tensor.name);
  std::set<std::string_view> matched;
  for (const std::string& glob : globs) {
    // A glob with no wildcard is looked up, since the window gives one for each tensor.
    if (glob == globFor(glob) && all.contains(glob)) {
      matched.insert(glob);
      continue;
    }
    bool isMatched = false;
    for (const TensorInfo& tensor : tensors) {
      if (!matchesGlob(glob, tensor.name)) continue;
      isMatched = true;
      matched.insert(tensor.name);
    }
    if (!isMatched) throw Error("'{}' matches the whole name of no tensor", printable(glob, 200));
  }
  return matched;
}

void dropWhere(Editing& editing, const std::function<bool(const TensorInfo&)>& goes) {
  NewNames names;
  for (const TensorInfo& tensor : editing.checkpoint.tensors) {
    if (!goes(tensor)) continue;
    names.emplace(tensor.name, std::nullopt);
    editing.report(tensor.name, "dropped");
  }
  if (names.empty()) return editing.report({}, "every tensor is kept");
  applyNames(editing, names);
}

}  // namespace

void renameTensors(Editing& editing, const std::string& assignment) {
  const size_t at = assignment.rfind('=');
  if (at == std::string::npos) throw Error("it must have the form PATTERN=NAME");
  const Sizes& sizes = editing.result.original->family().sizes;
  const Rule rule = Rule::from(
      std::array<std::string, 3>{assignment.substr(0, at), "->", assignment.substr(at + 1)}, sizes);
  const Rules rules({rule});
  NewNames names;
  std::unordered_map<std::string, const TensorInfo*> owners;
  for (const TensorInfo& tensor : editing.checkpoint.tensors) {
    std::string name = tensor.name;
    // A map file's rule would also take a name that matches without its wrappers.
    if (re2::RE2::FullMatch(name, *rule.pattern)) {
      name = rules.firstRenaming(name, sizes).value_or(Renaming()).target;
      refuseBadName(name, editing.checkpoint.isGguf());
    }
    if (const TensorInfo* other = owners.emplace(name, &tensor).first->second; other->name != tensor.name)
      throw Error("{} and {} would both be named {}", printable(other->name, 200),
                  printable(tensor.name, 200), printable(name, 200));
    if (name == tensor.name) continue;
    editing.report(tensor.name, "renamed to " + printable(name, 200));
    names.emplace(tensor.name, std::move(name));
  }
  if (names.empty()) throw Error("it changes no name; the pattern must match the whole of one");
  applyNames(editing, names);
}

void dropTensors(Editing& editing, const std::string& glob) {
  const std::set<std::string_view> matched = namesMatching({&glob, 1}, editing.checkpoint.tensors);
  dropWhere(editing, [&](const TensorInfo& tensor) { return matched.contains(tensor.name); });
}

void keepOnlyTensors(Editing& editing, std::span<const std::string> globs) {
  const std::set<std::string_view> matched = namesMatching(globs, editing.checkpoint.tensors);
  dropWhere(editing, [&](const TensorInfo& tensor) { return !matched.contains(tensor.name); });
}

}  // namespace loupe
