#include "model/reading/formats/pipeline.h"

#include <algorithm>

#include "model/base/json/json_document.h"
#include "model/base/json/json_tree.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/formats/weights_names.h"

namespace loupe {
namespace {

constexpr char kVariantSign = '#';

/// A file that really has the sign in its name keeps it.
std::pair<Path, std::optional<std::string>> splitOffVariant(const std::string& path,
                                                            const Repository& repository) {
  const size_t sign = path.rfind(kVariantSign);
  if (sign == std::string::npos || repository.stamp(path)) return {path, std::nullopt};
  return {path.substr(0, sign), lowerCase(path.substr(sign + 1))};
}

std::optional<Path> pipelineIndexIn(const std::vector<Path>& entries) {
  const auto index = std::ranges::find(entries, kPipelineIndex,
                                       [](const Path& each) { return lowerCase(each.filename().string()); });
  return index == entries.end() ? std::nullopt : std::optional(*index);
}

class PipelineReader {
public:
  PipelineReader(const std::string& path, const FurtherFiles& further)
      : further_(further), whole_{.path = path} {
    const auto [index, variant] = splitOffVariant(path, repository_);
    folder_ = index.parent();
    for (const std::string& name : componentNames(index))
      weights_[name] = weightsByVariant(repository_.list(folder_ / name));
    std::set<std::string> variants;
    for (const auto& [name, files] : weights_)
      for (const auto& [each, file] : files) variants.insert(each);
    if (variants.empty()) throw Error("none of the components that {} lists has weights", kPipelineIndex);
    // diffusers takes the plain files of a component that lacks the variant, and no others.
    const auto canBeLoaded = [&](const std::string& each) {
      return std::ranges::all_of(weights_, [&](const auto& component) {
        return component.second.empty() || component.second.contains(each) || component.second.contains("");
      });
    };
    if (std::ranges::any_of(variants, canBeLoaded)) std::erase_if(variants, std::not_fn(canBeLoaded));
    pipeline_ = {{}, variant.value_or(*variants.begin()), {variants.begin(), variants.end()}};
    if (variants.contains(pipeline_.variant)) return;
    variants.erase("");
    throw Error("it has no variant '{}'; it has {}", printable(pipeline_.variant, 40),
                variants.empty() ? "only the plain files" : listed({variants.begin(), variants.end()}, 8));
  }

  Checkpoint read(const std::function<Checkpoint(const std::string&)>& readShards) {
    for (const auto& [name, files] : weights_) {
      Pipeline::Component& component = pipeline_.components.emplace_back(Pipeline::Component{name});
      if (files.empty()) {
        noteIfLost(name);
        continue;
      }
      const Path& file =
          files.contains(pipeline_.variant) ? files.at(pipeline_.variant) : files.begin()->second;
      if (!files.contains(pipeline_.variant) && !files.contains(""))
        whole_.findings.push_back(
            {codes::kUnlistedFile, fmt::format("no variant has every component, so {} was read from {}",
                                               printable(name, 100), printable(file.filename().string()))});
      try {
        add(name, readShards(file.string()));
        component.path = file.string();
      } catch (const Error& error) {
        noteLoss(name, fmt::format("cannot be read: {}", error.what()));
      }
    }
    if (whole_.files.empty()) throw Error(whole_.findings.back().message);
    whole_.variant = "a diffusers pipeline" + (pipeline_.variant.empty() ? "" : " in " + pipeline_.variant);
    whole_.pipeline = std::move(pipeline_);
    return std::move(whole_);
  }

private:
  /// A repository may hold further folders that the index leaves out. If it cannot be read, which is a
  /// finding on the side files, every folder counts.
  std::vector<std::string> componentNames(const Path& index) const {
    JsonTree listing;
    try {
      const SourceFilePtr file = repository_.open(index);
      limits::kHeaderBytes.enforce(file->size());
      listing = JsonTree::parse(withoutByteOrderMark(asText(file->viewAll().bytes)), "it");
    } catch (const Error&) {
      listing = {};
    }
    std::vector<std::string> names;
    for (const JsonTree& entry : listing.items) {
      const bool namesClass = entry.items.size() == 2 && !entry.items.back().text().empty();
      if (namesClass && !entry.key.empty() && entry.key.find_first_of("./") == std::string::npos)
        names.push_back(entry.key);
    }
    limits::kShards.enforce(names.size());
    for (const Path& entry : names.empty() ? repository_.list(folder_) : std::vector<Path>())
      if (repository_.isFolder(entry)) names.push_back(entry.filename().string());
    return names;
  }

  void noteLoss(const std::string& name, const std::string& cause) {
    whole_.findings.push_back(
        {codes::kMissingShard, fmt::format("the component {} {}", printable(name, 100), cause)});
  }

  /// Schedulers and tokenizers have no weights, and people leave the safety checker out.
  void noteIfLost(const std::string& name) {
    if (containsAny(name, "unet transformer vae encoder controlnet"))
      noteLoss(name, fmt::format("is listed in {}, but its weights are missing", kPipelineIndex));
  }

  void add(const std::string& name, Checkpoint part) {
    const auto firstFile = static_cast<int>(whole_.files.size());
    const auto moveIn = [&](Finding finding) {
      if (finding.tensor)
        finding.tensor = fmt::format("{}.{}", name, *finding.tensor);
      else
        finding.message = fmt::format("in {}, {}", printable(name, 100), finding.message);
      // It mends the component, when that is opened alone.
      finding.fix.clear();
      return finding;
    };
    for (TensorInfo& tensor : part.tensors) {
      tensor.name = fmt::format("{}.{}", name, tensor.name);
      tensor.file += firstFile;
      whole_.tensors.push_back(std::move(tensor));
    }
    for (MetadataEntry& entry : part.metadata) {
      entry.place.first += firstFile;
      (keys_.insert(entry.key).second ? whole_.metadata : whole_.repeatedMetadata)
          .push_back(std::move(entry));
    }
    std::ranges::transform(part.findings, std::back_inserter(whole_.findings), moveIn);
    std::ranges::move(part.files, std::back_inserter(whole_.files));
    whole_.pickleGlobals.merge(part.pickleGlobals);
    if (part.format == FileFormat::PyTorch) whole_.format = part.format;
    for (const Phase phase : {Phase::Open, Phase::Header, Phase::Process})
      whole_.openTimes[phase] += part.openTimes[phase];
  }

  const FurtherFiles& further_;
  const Repository& repository_ = further_.repository;
  Path folder_;
  /// By component, and then by variant.
  std::map<std::string, std::map<std::string, Path>> weights_;
  Pipeline pipeline_;
  Checkpoint whole_;
  std::set<std::string> keys_;
};

}  // namespace

std::optional<std::string> pipelineAt(const std::string& path, const Repository& repository) {
  const auto [place, variant] = splitOffVariant(path, repository);
  const bool isFolder = repository.isFolder(place);
  const auto index = pipelineIndexIn(isFolder ? repository.list(place) : std::vector{place});
  if (!index || !repository.stamp(*index)) return std::nullopt;
  const auto hasWeights = [&](const Path& entry) {
    return repository.isFolder(entry) && !weightsByVariant(repository.list(entry)).empty();
  };
  if (isFolder && std::ranges::none_of(repository.list(place), hasWeights)) return std::nullopt;
  return index->string() + (variant ? kVariantSign + *variant : "");
}

std::string pathOfVariant(const Checkpoint& pipeline, std::string_view variant) {
  const Path path = pipeline.path;
  const std::string name = path.filename().string();
  const std::string index = (path.parent() / name.substr(0, name.find(kVariantSign))).string();
  return variant.empty() ? index : fmt::format("{}{}{}", index, kVariantSign, variant);
}

Checkpoint readPipeline(const std::string& path, const FurtherFiles& further,
                        const std::function<Checkpoint(const std::string&)>& readShards) {
  return PipelineReader(path, further).read(readShards);
}

}  // namespace loupe
