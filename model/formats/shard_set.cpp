#include "model/formats/shard_set.h"

#include <simdjson.h>
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "model/formats/format.h"
#include "model/json/json_document.h"
#include "model/tensor/error.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;

bool isPresent(const Path& path) {
  return FileStamp::of(path).has_value();
}

void checkShardName(std::string_view name) {
  const Path path(name);
  if (name.empty() || path.is_absolute() || std::ranges::count(path, Path("..")) > 0) {
    throw Error("its weight_map names '{}', which is outside the index's folder", printable(name, 200));
  }
}

/// An index that was copied along with another save's shards names none of the files beside it.
std::optional<ShardSet> regroupByNames(const std::vector<Path>& siblings, const Path& wanted) {
  for (const Path& sibling : siblings) {
    if (sibling.extension() != wanted.extension()) continue;
    std::vector<Path> files = numberedSiblings(sibling);
    if (files.empty()) continue;
    const Finding stale{
        codes::kStaleIndex,
        fmt::format(
            "the index names files such as {} that are not there; the numbered shards beside it were read",
            printable(wanted.filename().string()))};
    return ShardSet{std::move(files), std::nullopt, {stale}};
  }
  return std::nullopt;
}

ShardSet followIndex(const Path& indexPath, ShardIndex index) {
  const Path folder = indexPath.parent_path();
  ShardSet set;
  for (const std::string& name : index.files) set.files.push_back(folder / name);
  const std::vector<Path> siblings = listFolder(folder);
  if (std::ranges::none_of(set.files, isPresent)) {
    if (auto regrouped = regroupByNames(siblings, set.files.front())) return std::move(*regrouped);
  }
  const std::set<Path> listed(set.files.begin(), set.files.end());
  for (const Path& sibling : siblings) {
    if (sibling.extension() != set.files.front().extension() || listed.contains(sibling)) continue;
    set.findings.push_back(
        {codes::kUnlistedFile, fmt::format("{} lies beside the shards, but the index does not list it",
                                           printable(sibling.filename().string()))});
  }
  set.index = std::move(index);
  return set;
}

std::optional<ShardSet> followSiblingIndex(const Path& shard) {
  std::optional<ShardSet> regrouped;
  for (const Path& sibling : listFolder(shard.parent_path())) {
    if (!hasIndexName(sibling)) continue;
    try {
      auto index = ShardIndex::read(sibling);
      if (!index) continue;
      ShardSet set = followIndex(sibling, std::move(*index));
      if (std::ranges::count(set.files, shard.parent_path() / shard.filename()) == 0) continue;
      if (set.index) return set;
      regrouped = std::move(set);
    } catch (const Error&) {
      continue;  // a broken index is no reason to refuse a sound file beside it
    }
  }
  return regrouped;
}

}  // namespace

std::optional<ShardIndex> ShardIndex::read(const Path& path) {
  const MappedFile file(path);
  const std::string_view text = asText(file.bytes());
  const bool isJson = trimmed(withoutByteOrderMark(text.substr(0, 4096))).starts_with('{');
  if (!isJson || detectFormat(file.bytes())) return std::nullopt;

  simdjson::dom::parser parser;
  simdjson::dom::object weightMap;
  if (parseJson(parser, text, "it")["weight_map"].get(weightMap) != simdjson::SUCCESS) return std::nullopt;
  std::unordered_map<std::string_view, std::vector<std::string_view>> tensorsByFile;
  for (const auto [tensor, value] : weightMap) {
    std::string_view name;
    if (value.get(name) != simdjson::SUCCESS) throw Error("its weight_map has an entry that is no file name");
    tensorsByFile[name].push_back(tensor);
    limits::kShards.enforce(tensorsByFile.size());
  }
  if (tensorsByFile.empty()) throw Error("its weight_map lists no tensors");

  ShardIndex index;
  const std::map<std::string_view, std::vector<std::string_view>, decltype(&naturalLess)> inOrder(
      tensorsByFile.begin(), tensorsByFile.end(), naturalLess);
  for (const auto& [name, tensors] : inOrder) {
    checkShardName(name);
    std::ranges::sort(index.tensorsOfFile.emplace_back(tensors.begin(), tensors.end()));
    index.files.push_back(Path(name).lexically_normal());
  }
  return index;
}

ShardSet findShardSet(const Path& path) {
  if (auto index = ShardIndex::read(path)) return followIndex(path, std::move(*index));
  if (auto set = followSiblingIndex(path)) return std::move(*set);
  std::vector<Path> files = numberedSiblings(path);
  return {files.empty() ? std::vector{path} : std::move(files), std::nullopt, {}};
}

std::vector<Path> numberedSiblings(const Path& shard) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::string_view kOf = "-of-";
  const std::string name = shard.filename();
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
    return shard.parent_path() /
           fmt::format("{}{:0{}}{}", name.substr(0, numberAt), part, width, name.substr(of));
  };
  // Most sets count from 1. Some count from 0, up to the total or to one short of it.
  const bool fromZero = isPresent(sibling(0));
  const int64_t last = fromZero && !isPresent(sibling(*total)) ? *total - 1 : *total;
  std::vector<Path> files;
  for (int64_t part = fromZero ? 0 : 1; part <= last; ++part) files.push_back(sibling(part));
  return files;
}

bool hasIndexName(const Path& path) {
  const std::string name = lowerCase(path.filename().string());
  return name.ends_with(".json") && name.find(".index.") != std::string::npos;
}

}  // namespace loupe
