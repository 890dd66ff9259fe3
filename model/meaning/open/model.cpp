#include "model/meaning/open/model.h"

#include <algorithm>

#include "model/base/text/text.h"
#include "model/meaning/adapter/updates.h"
#include "model/meaning/encoding/folder_encoder.h"
#include "model/meaning/open/unlisted_side_files.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "model/reading/formats/open_checkpoint.h"
#include "model/reading/formats/shard_set.h"
#include "model/reading/remote/address.h"
#include "model/reading/remote/repositories.h"

namespace loupe {
namespace {

void watchSideFiles(const Path& folder, const Repository& repository, FileWatch& watch) {
  watch.addFolder(folder, [](const Path& path) { return SideFiles::isKnown(path) || hasIndexName(path); });
  for (const Path& entry : repository.list(folder)) {
    if (lowerCase(entry.filename().string()) != kFurtherTemplatesFolder) continue;
    for (const Path& file : repository.list(entry))
      if (SideFiles::isFurtherTemplate(file)) watch.add(file);
  }
}

}  // namespace

Model::Model(Checkpoint stored, FileWatch watch, const Repository& repository, SideTexts sideTexts)
    : repository_(repository),
      watch_(std::move(watch)),
      sideFiles_(repository, watch_.paths(), std::move(sideTexts),
                 stored.pipeline ? std::optional(Path(stored.path).parent()) : std::nullopt),
      hasPackedWeights_(notePackedCodes(stored, sideFiles_)),
      stored_(std::make_shared<const Checkpoint>(std::move(stored))) {}

ModelPtr Model::with(Checkpoint stored, SideTexts sideTexts) const {
  // The new model finds its own packed weights.
  std::erase_if(stored.findings, [](const Finding& finding) { return finding.code == codes::kPacked; });
  for (TensorInfo& tensor : stored.tensors)
    if (!tensor.isRawBits()) tensor.caveat.clear();
  return std::make_shared<const Model>(std::move(stored), watch_, repository_, std::move(sideTexts));
}

ModelPtr withLostTypesAs(ModelPtr model, const std::vector<DType>& types) {
  if (types.empty() || std::ranges::none_of(model->stored()->tensors, &TensorInfo::lostTypeBytes))
    return model;
  Checkpoint stored = *model->stored();
  assumeLostTypes(stored, types);
  return model->with(std::move(stored), {});
}

const std::vector<PackedWeight>& Model::packedWeights() const {
  return packedWeights_.get([this] {
    return hasPackedWeights_ ? findPackedWeights(*stored_, sideFiles_) : std::vector<PackedWeight>();
  });
}

const Model::Logical& Model::logical() const {
  return logical_.get([this]() -> Logical {
    std::optional<Checkpoint> copy;
    if (hasPackedWeights_) copy = withWeightsUnpacked(stored_, packedWeights());
    std::optional<Adapter> adapter = readAdapter(copy ? *copy : *stored_, sideFiles_);
    if (adapter) addUpdates(*adapter, copy ? *copy : copy.emplace(withWeightsUnpacked(stored_, {})));
    return {copy ? std::make_shared<const Checkpoint>(std::move(*copy)) : stored_, std::move(adapter)};
  });
}

void Model::forEachComputed(const std::function<void(const TensorInfo&, const Checkpoint&)>& visit) const {
  forEachPackedWeight(*stored_, sideFiles_, [&](const PackedWeight& weight) {
    if (weight.obstacle.empty()) visit(wholeOf(weight, *stored_), *stored_);
  });
  if (hasPackedWeights_ && !readAdapter(*stored_, sideFiles_)) return;
  for (const TensorInfo& extra : unpacked()->extras)
    if (extra.recipe && !extra.owner) visit(extra, *unpacked());
}

bool Model::hasUnannouncedPacking() const {
  const bool hasOwnFile = !sideFiles_.settings("quantize_config.json").items.empty() ||
                          !sideFiles_.settings("hf_quant_config.json").items.empty();
  const JsonTree& config = sideFiles_.settings("config.json");
  const bool isStatedElsewhere = !config["text_config"]["quantization_config"].items.empty() ||
                                 !config["compression_config"].items.empty();
  return hasPackedWeights_ && !settings().isQuantised() && !hasOwnFile && !isStatedElsewhere &&
         !config["model_type"].text().empty();
}

const std::optional<DiffusionModel>& Model::diffusion() const {
  return diffusion_.get([this] {
    // A whole model may have a few factors left in it.
    const bool isAdapter = adapter() && 8 * adapter()->targets.size() > unpacked()->tensors.size();
    return isAdapter || family().isKnown() ? std::nullopt : readDiffusionModel(*unpacked());
  });
}

const Settings& Model::settings() const {
  return settings_.get([this] { return Settings(*stored_, family()); });
}

const Roles& Model::roles() const {
  return roles_.get([this] { return Roles(*unpacked(), family()); });
}

const Family& Model::family() const {
  return family_.get([this] {
    return stored_->isGguf() ? familyOf(stored_.get(), nullptr)
                             : familyOf(nullptr, &sideFiles_.settings("config.json"));
  });
}

const std::optional<Tokenizer>& Model::tokenizer() const {
  return tokenizer_.get([this] { return readTokenizer(*stored_, sideFiles_); });
}

const Encoder& Model::encoder() const {
  return encoder_.get([this] {
    const std::optional<Tokenizer>& tokens = tokenizer();
    if (const std::vector<Finding> faults = sideFiles_.faults(); !tokens)
      throw Error(faults.empty() ? "the model has no tokenizer" : faults.front().message);
    return stored_->isGguf() ? ggufEncoder(*stored_, std::make_shared<const Vocabulary>(*tokens))
                             : folderEncoder(*tokens, *stored_, sideFiles_);
  });
}

const std::vector<MetadataEntry>& Model::keys() const {
  return keys_.get([this] {
    std::vector<MetadataEntry> keys = stored_->metadata;
    std::ranges::move(sideFiles_.entries(), std::back_inserter(keys));
    return keys;
  });
}

std::vector<Path> Model::filesOfWeights() const {
  std::vector<Path> paths(stored_->files.size());
  std::ranges::transform(stored_->files, paths.begin(), &CheckpointFile::path);
  return paths;
}

void Model::readSideFiles() const {
  for (const std::string& name : sideFiles_.settingsNames()) sideFiles_.settings(name);
  sideFiles_.read(kTemplateFile, [](std::string_view /*text*/) {});
  tokenizer();
}

std::vector<Finding> Model::findingsOf(const Checkpoint& checkpoint) const {
  std::vector<Finding> findings = checkpoint.findings;
  std::ranges::move(sideFiles_.faults(), std::back_inserter(findings));
  return findings;
}

void Model::verifyUnchanged() const {
  loupe::verifyUnchanged(*stored_);
  watch_.verifyUnchanged();
}

ModelPtr openModel(const std::string& location, const Work& work) {
  const std::string normal = withTagResolved(normalLocation(location));
  return openModel(normal, work, repositoryOf(normal));
}

ModelPtr openModel(const std::string& location, const Work& work, const Repository& repository) {
  FileWatch watch(repository);
  Checkpoint stored = openCheckpoint(location, work, repository, &watch);
  if (std::string caveat = repository.caveatOn(location); !caveat.empty())
    stored.findings.push_back({codes::kServerFailed, std::move(caveat)});
  if (stored.mayHaveSideFiles() && !repository.listsFolders())
    findUnlistedSideFiles(stored, repository, watch, work);
  if (stored.mayHaveSideFiles()) watchSideFiles(Path(stored.path).parent(), repository, watch);
  const Pipeline pipeline = stored.pipeline.value_or(Pipeline());
  for (const Pipeline::Component& component : pipeline.components)
    for (const char* name : {"config.json", "scheduler_config.json"})
      if (const Path path = Path(stored.path).parent() / component.name / name; repository.stamp(path))
        watch.add(path);
  return std::make_shared<const Model>(std::move(stored), std::move(watch), repository);
}

}  // namespace loupe
