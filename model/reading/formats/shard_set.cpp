#include "model/reading/formats/shard_set.h"

#include <simdjson.h>
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/format.h"
#include "model/reading/formats/ollama_manifest.h"
#include "model/reading/formats/validation.h"
#include "model/reading/formats/weights_names.h"

namespace loupe {
namespace {

void checkShardName(std::string_view name) {
  if (!staysInFolder(name))
    throw Error("its weight_map names '{}', which is outside the index's folder", printable(name, 200));
}

/// An index that was copied along with another save's shards names none of the files beside it.
std::optional<ShardSet> regroupByNames(const Repository& repository, const std::vector<Path>& siblings,
                                       const Path& wanted) {
  for (const Path& sibling : siblings) {
    if (sibling.extension() != wanted.extension()) continue;
    std::vector<Path> files = numberedSiblings(repository, sibling);
    if (files.empty()) continue;
    Finding stale{
        codes::kStaleIndex,
        fmt::format(
            "the index names files such as {} that are not there; the numbered shards beside it were read",
            printable(wanted.filename().string()))};
    stale.fix = {{Edit::Kind::Reindex}};
    return ShardSet{std::move(files), std::nullopt, {stale}};
  }
  return std::nullopt;
}

ShardSet followIndex(const Repository& repository, const Path& indexPath, ShardIndex index) {
  const Path folder = indexPath.parent();
  ShardSet set;
  for (const std::string& name : index.files) set.files.push_back(repository.beside(indexPath, name));
  const std::vector<Path> siblings = repository.list(folder);
  if (std::ranges::none_of(set.files, [&](const Path& file) { return repository.stamp(file).has_value(); })) {
    if (auto regrouped = regroupByNames(repository, siblings, set.files.front()))
      return std::move(*regrouped);
  }
  const std::set<Path> listed(set.files.begin(), set.files.end());
  for (const Path& sibling : siblings) {
    if (sibling.extension() != set.files.front().extension() || listed.contains(sibling)) continue;
    const auto variant = variantOf(sibling);
    if (variant && variant != variantOf(set.files.front()).value_or(*variant)) continue;
    set.findings.push_back(
        {codes::kUnlistedFile, fmt::format("{} lies beside the shards, but the index does not list it",
                                           printable(sibling.filename().string()))});
  }
  set.index = std::move(index);
  return set;
}

/// A broken index is no reason to refuse a sound file beside it, so it adds to `faults`.
std::optional<ShardSet> followSiblingIndex(const Repository& repository, const Path& shard,
                                           std::vector<Finding>& faults) {
  std::optional<ShardSet> regrouped;
  for (const Path& sibling : repository.list(shard.parent())) {
    if (!hasIndexName(sibling)) continue;
    try {
      auto index = ShardIndex::read(repository, sibling);
      if (!index) continue;
      ShardSet set = followIndex(repository, sibling, std::move(*index));
      if (std::ranges::count(set.files, shard.parent() / shard.filename()) == 0) continue;
      if (set.index) return set;
      regrouped = std::move(set);
    } catch (const Error& error) {
      // An index is named for the kind of its shards, as model.safetensors.index.json is.
      const std::string name = sibling.filename().string();
      if (lowerCase(name).find(lowerCase(shard.extension().string()) + ".index.") != std::string::npos)
        faults.push_back(badSideFile(name, error.what()));
    }
  }
  return regrouped;
}

/// For a whole file, beside which another save has left its shards' index.
Finding noteOnIndexBeside(const Path& whole) {
  const std::string index = printable(whole.filename().string()) + ".index.json";
  const auto name = WeightsName::of(whole);
  if (name && name->loader == Loader::Diffusers)
    return {codes::kUnlistedFile.as(Severity::Warning),
            fmt::format("{} lies beside it and names other files; diffusers loads those, and not this one",
                        index)};
  return {codes::kUnlistedFile,
          fmt::format("{} lies beside it and names other files; transformers loads this one", index)};
}

}  // namespace

std::optional<ShardIndex> ShardIndex::read(const Repository& repository, const Path& path) {
  const SourceFilePtr file = repository.open(path);
  const bool isJson = trimmed(withoutByteOrderMark(asText(file->bytes()).substr(0, 4096))).starts_with('{');
  if ((!isJson && !hasIndexName(path)) || detectFormat(file->bytes())) return std::nullopt;
  const ByteView text = file->viewAll();
  simdjson::dom::document document;
  simdjson::dom::object weightMap;
  if (!isJson ||
      parseJson(document, asText(text.bytes), "it")["weight_map"].get(weightMap) != simdjson::SUCCESS)
    throw Error(explainForeignFile(text.bytes));

  std::unordered_map<std::string_view, std::vector<std::string_view>> tensorsByFile;
  for (const auto [tensor, value] : weightMap) {
    std::string_view name;
    if (value.get(name) != simdjson::SUCCESS) throw Error("its weight_map has an entry that is no file name");
    tensorsByFile[name].push_back(tensor);
    limits::kShards.enforce(tensorsByFile.size());
  }
  if (tensorsByFile.empty()) throw Error("its weight_map lists no tensors");

  ShardIndex index{path};
  const std::map<std::string_view, std::vector<std::string_view>, decltype(&naturalLess)> inOrder(
      tensorsByFile.begin(), tensorsByFile.end(), naturalLess);
  for (const auto& [name, tensors] : inOrder) {
    checkShardName(name);
    index.tensors += tensors.size();
    std::ranges::sort(index.tensorsOfFile.emplace_back(tensors.begin(), tensors.end()));
    index.files.push_back(Path(name).tidied().string());
  }
  return index;
}

ShardSet findShardSet(const Repository& repository, const Path& path) {
  if (std::vector<Path> blobs = tensorBlobsOf(repository, path); !blobs.empty()) return {std::move(blobs)};
  if (auto index = ShardIndex::read(repository, path))
    return followIndex(repository, path, std::move(*index));
  std::vector<Finding> faults;
  std::optional<ShardSet> set = followSiblingIndex(repository, path, faults);
  if (!set) set = {numberedSiblings(repository, path)};
  if (set->files.empty()) set->files = {path};
  if (!set->index && faults.empty() && !repository.isRemote() &&
      repository.stamp(path.string() + ".index.json"))
    faults.push_back(noteOnIndexBeside(path));
  set->findings.insert(set->findings.end(), faults.begin(), faults.end());
  return std::move(*set);
}

std::vector<Path> numberedSiblings(const Repository& repository, const Path& shard) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::string_view kOf = "-of-";
  const std::string name = shard.filename().string();
  const size_t of = lowerCase(name).rfind(kOf);
  if (of == std::string::npos || of == 0) return {};
  const size_t numberAt = name.find_last_not_of(kDigits, of - 1) + 1;
  const size_t totalAt = of + kOf.size();
  const auto number = parseNumber<int64_t>(name.substr(numberAt, of - numberAt));
  const auto total =
      parseNumber<int64_t>(name.substr(totalAt, name.find_first_not_of(kDigits, totalAt) - totalAt));
  if (!number || !total || *number > *total || *total > limits::kShards.most) return {};

  const size_t width = name[numberAt] == '0' ? of - numberAt : 1;
  const auto sibling = [&](int64_t part) {
    return shard.parent() / fmt::format("{}{:0{}}{}", name.substr(0, numberAt), part, width, name.substr(of));
  };
  // Most sets count from 1. Some count from 0, up to the total or to one short of it.
  const bool fromZero = repository.stamp(sibling(0)).has_value();
  const int64_t last = fromZero && !repository.stamp(sibling(*total)) ? *total - 1 : *total;
  std::vector<Path> files;
  for (int64_t part = fromZero ? 0 : 1; part <= last; ++part) files.push_back(sibling(part));
  return files;
}

bool hasIndexName(const Path& path) {
  const std::string name = lowerCase(path.filename().string());
  return name.ends_with(".json") && name.find(".index.") != std::string::npos;
}

}  // namespace loupe
