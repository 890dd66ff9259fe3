#include <algorithm>
#include <ranges>
#include "model/base/text/text.h"
#include "model/reading/formats/safetensors/safetensors_writer.h"
#include "model/reading/formats/weights_names.h"
#include "model/writing/edit/gguf_facts.h"
#include "model/writing/edit/key_values.h"
#include "model/writing/save/layouts.h"

namespace loupe {
namespace {

constexpr const char* kAdapterStem = "adapter_model";

void refuseForeignTensors(const Checkpoint& checkpoint) {
  for (const TensorInfo& tensor : checkpoint.tensors) {
    if (!isUtf8(tensor.name) || tensor.name == "__metadata__")
      throw Error("safetensors cannot hold the name '{}'; rename that tensor", printable(tensor.name, 200));
    if (checkpoint.format == FileFormat::Safetensors || isSafetensorsDType(tensor.dtype)) continue;
    throw Error("{} is {}, which safetensors does not have; {}", printable(tensor.name, 200),
                printable(tensor.dtypeName()),
                traitsOf(tensor.dtype).hasBlocks() || tensor.affine
                    ? "unpack the model (--unpack) to store its values"
                    : "drop it to save the rest");
  }
}

/// The format has only strings, and each key once.
std::vector<MetadataEntry> keysAsStrings(SavePlan& plan) {
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  std::vector<MetadataEntry> keys;
  std::set<std::string_view> seen;
  int64_t converted = 0;
  for (const MetadataEntry& entry : checkpoint.metadata) {
    if (!seen.insert(entry.key).second || (checkpoint.isGguf() && isSplitKey(entry.key))) continue;
    keys.push_back({entry.key, "string", editableText(entry.value)});
    if (!isUtf8(entry.key) || !isUtf8(std::get<std::string>(keys.back().value)))
      throw Error("the key {} is not UTF-8 text, as safetensors demands; delete it to save the rest",
                  printable(entry.key, 200));
    if (!std::holds_alternative<std::string>(entry.value)) ++converted;
  }
  if (converted > 0)
    plan.remarks.push_back(
        fmt::format("{} written as text, since safetensors has only strings", plural(converted, "key")));
  // transformers looks for it.
  if (checkpoint.format != FileFormat::Safetensors && !seen.contains("format"))
    keys.insert(keys.begin(), {"format", "string", std::string("pt")});
  return keys;
}

/// What the libraries look for in a folder, such as "model" or "diffusion_pytorch_model.fp16".
std::string usualStemOf(const Model& model) {
  const std::string name = lowerCase(model.repository().nameOf(model.stored()->path));
  const std::string variant = variantOf(name).value_or("");
  const std::string ending = variant.empty() ? "" : '.' + variant;
  for (const char* stem : {kAdapterStem, "diffusion_pytorch_model"})
    if (name.starts_with(stem)) return stem + ending;
  return "model" + ending;
}

/// The libraries put the variant at the end of an index's name.
std::string indexNameFor(const std::string& stem) {
  if (variantOf(stem + ".safetensors").value_or("").empty()) return stem + ".safetensors.index.json";
  return fmt::format("{}.safetensors.index{}.json", Path(stem).stem().string(),
                     Path(stem).extension().string());
}

bool goesToFolder(const SavePlan& plan) {
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  const Path path = plan.options.path;
  if (!path.hasFilename() || localFiles().isFolder(path)) return true;
  if (path.hasExtension() && isAmong(lowerCase(path.extension().string()), ".safetensors .sft")) return false;
  if (plan.options.shardBytes || checkpoint.files.size() > 1 || !plan.edited.model->sideFiles().empty())
    return true;
  if (checkpoint.format == FileFormat::Safetensors) return false;
  throw Error("it can be saved only as safetensors; end the name with .safetensors");
}

/// Returns the name for a lone file.
Path aimAtFolder(SavePlan& plan) {
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  const Path path = plan.options.path;
  plan.folder = Path(".") / (path.hasFilename() ? path : path.parent());
  if (!localFiles().isFolder(plan.folder.parent()))
    throw Error("there is no folder {}", printable(plan.folder.parent().tidied().string()));
  addSideFiles(plan);
  const Path own = plan.edited.model->repository().nameOf(checkpoint.files.front().path);
  return checkpoint.files.size() == 1 && own.extension() == ".safetensors"
             ? own
             : Path(usualStemOf(*plan.edited.model) + ".safetensors");
}

/// False for a set whose files could not keep their names in one folder.
bool addExactShards(SavePlan& plan) {
  const Model& model = *plan.edited.model;
  const Checkpoint& checkpoint = *model.stored();
  const Path folder = Path(checkpoint.path).parent();
  const auto isPlain = [&](const Path& path) { return path.parent() == folder && path.hasExtension(); };
  if (!std::ranges::all_of(checkpoint.files, isPlain, &CheckpointFile::path)) return false;
  for (const CheckpointFile& file : checkpoint.files)
    plan.files.push_back({model.repository().nameOf(file.path), file.source});
  if (!checkpoint.indexPath.empty())
    plan.files.push_back(
        {model.repository().nameOf(checkpoint.indexPath), model.repository().open(checkpoint.indexPath)});
  return true;
}

void addShards(SavePlan& plan, const Path& name, const std::string& stem) {
  const int64_t emptySize = std::ssize(safetensorsHeader(plan.metadata, {})) + 8;
  std::vector<TensorList> shards =
      divideIntoShards(plan, emptySize, emptySize, [&](const TensorInfo& tensor) {
        return std::ssize(safetensorsEntry(tensor, plan.options.shardBytes.value_or(0))) + 1 + tensor.bytes;
      });
  if (shards.size() > 1 && stem == kAdapterStem)
    throw Error("PEFT loads an adapter only from one file, so it cannot be split");
  std::vector<std::pair<std::string, TensorList>> listed;
  for (TensorList& tensors : shards) {
    sortAsSafetensors(tensors);
    const std::string own =
        shards.size() == 1 ? name.string() : shardName(stem, listed.size(), shards.size(), ".safetensors");
    plan.files.push_back({own, makeOwnedSource(safetensorsHeader(plan.metadata, tensors)), tensors});
    listed.emplace_back(own, tensors);
  }
  if (shards.size() > 1)
    plan.files.push_back({indexNameFor(stem), makeOwnedSource(safetensorsIndex(listed))});
}

void remarkOnTies(SavePlan& plan) {
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  for (const auto& [storage, sharers] : checkpoint.sharedStorages | std::views::take(3)) {
    const TensorInfo& first = checkpoint.tensor(sharers.front());
    plan.remarks.push_back(fmt::format("{} shares its storage with {}; each gets bytes of its own",
                                       printable(first.name, 200), checkpoint.sharersText(first)));
  }
}

}  // namespace

void layOutSafetensors(SavePlan& plan) {
  const Model& model = *plan.edited.model;
  const Checkpoint& checkpoint = *model.stored();
  const bool isFolder = plan.isFolder = goesToFolder(plan);
  if (isFolder && checkpoint.pipeline)
    throw Error("a pipeline is saved as one file, so end the name with .safetensors; to change a component "
                "within it, open that component's folder");
  const Path name = isFolder ? aimAtFolder(plan) : aimAtFile(plan);
  if (!isFolder && !model.sideFiles().edited().empty())
    throw Error("{} has been edited, so the model needs a folder; give a name without .safetensors",
                model.sideFiles().edited().begin()->first);
  if (!isFolder) leaveOutSideFiles(plan);
  if (!isFolder && !model.sideFiles().empty())
    plan.remarks.push_back(fmt::format("the files beside the weights are left out{}",
                                       checkpoint.pipeline ? "" : "; to keep them, name a folder"));
  if (!isFolder && checkpoint.files.size() > 1 && !plan.options.shardBytes) {
    plan.options.joins = true;
    plan.isExactCopy = false;
  }
  if (plan.isExactCopy && checkpoint.files.size() == 1)
    return plan.files.push_back({name.string(), checkpoint.files.front().source});
  plan.isExactCopy = plan.isExactCopy && addExactShards(plan);
  if (plan.isExactCopy) return;
  refuseForeignTensors(checkpoint);
  plan.metadata = keysAsStrings(plan);
  remarkOnTies(plan);
  addShards(plan, name, isFolder ? usualStemOf(model) : name.stem().string());
}

}  // namespace loupe
