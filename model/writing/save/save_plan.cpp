#include "model/writing/save/save_plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/base/tensor/graph_use.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/sizes.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "model/writing/save/destination.h"
#include "model/writing/save/header_checks.h"
#include "model/writing/save/layouts.h"
#include "model/writing/save/source_checksums.h"

namespace loupe {
namespace {

/// Under its module's name, a weight that an ONNX exporter transposed would load wrongly and with no error.
void restoreLayoutOfModules(SavePlan& plan) {
  if (!plan.edited.model->stored()->isOnnx()) return;
  Checkpoint checkpoint = *plan.edited.model->stored();
  int64_t turned = 0;
  int64_t nameless = 0;
  for (TensorInfo& tensor : checkpoint.tensors) {
    if (tensor.graphUse && tensor.graphUse->isGenerated && !tensor.isGraphConstant()) ++nameless;
    if (!tensor.isTransposedByExport() || (!tensor.recipe && !tensor.caveat.empty())) continue;
    swapLastAxes(tensor);
    tensor.graphUse.reset();
    ++turned;
  }
  if (nameless > 0)
    plan.remarks.push_back(
        fmt::format("the graph does not tell the module of {}, so the exporter's name and layout stay",
                    plural(nameless, "tensor")));
  if (turned == 0) return;
  plan.edited.model = plan.edited.model->with(std::move(checkpoint), {});
  plan.remarks.push_back(
      fmt::format("the copy has {} transposed back to [outputs, inputs], as in PyTorch, under "
                  "names that are inferred from the graph",
                  plural(turned, "weight")));
}

/// A copy would hide such damage, since its own structure is sound.
void refuseDamage(const EditedModel& edited, bool staysSafetensors) {
  const Checkpoint& checkpoint = *edited.model->stored();
  for (const TensorInfo& tensor : checkpoint.tensors) {
    // A safetensors header gives the size of even a tensor that cannot be decoded.
    const bool canBeCopied = !tensor.fault || (staysSafetensors && !tensor.recipe &&
                                               tensor.fault->code.severity != Severity::Error);
    if (!canBeCopied)
      throw Error("{} cannot be saved: {}; to save the rest, drop it", printable(tensor.name, 200),
                  tensor.fault->message);
  }
  for (const Finding& finding : checkpoint.findings) {
    // If the cut had taken from a tensor that is left, that one would have a fault.
    const bool isSalvaged = finding.code == codes::kTruncated && checkpoint.edited;
    if (finding.code.severity == Severity::Error && !isSalvaged)
      throw Error("a damaged model is not saved: {}", findingText(finding));
  }
}

/// For a model that is laid out anew.
void weighFindings(SavePlan& plan) {
  for (const Finding& finding : plan.edited.model->stored()->findings) {
    if (finding.code == codes::kDuplicateTensor && finding.code.cause == 0)
      throw Error("it cannot be written anew: {}", findingText(finding));
    // A fresh index would hide that a tensor was lost.
    const bool isLost = finding.code == codes::kStaleIndex && finding.fix.empty();
    if (isLost || finding.code == codes::kTrailingBytes || finding.code == codes::kMetadataCut)
      plan.remarks.push_back(fmt::format("{}; the copy goes without that", findingText(finding)));
  }
}

/// Those that the plan writes a file in place of, or the others.
std::vector<Path> olderFilesWhere(const SavePlan& plan, const std::function<bool(bool isWritten)>& isWanted) {
  std::set<Path> written;
  for (const PlannedFile& file : plan.files) written.insert(plan.pathOf(file));
  std::vector<Path> wanted;
  std::ranges::copy_if(plan.older, std::back_inserter(wanted),
                       [&](const Path& path) { return isWanted(written.contains(path)); });
  std::ranges::sort(wanted);
  return wanted;
}

}  // namespace

int64_t parseShardSize(std::string_view text) {
  if (const auto bytes = parseBytes(text)) return *bytes;
  throw Error("'{}' is no size for a shard; write it as 2G, 500M or 20K", printable(text, 40));
}

std::vector<std::string> saveCommand(const Checkpoint& source, const Edits& edits,
                                     const SaveOptions& options) {
  std::vector<std::string> words{"tensorloupe-cli", "edit", source.path, "-o", options.path};
  std::set<DType> lostTypes;
  for (const TensorInfo& tensor : source.tensors)
    if (tensor.lostTypeBytes > 0 && !tensor.fault) lostTypes.insert(tensor.dtype);
  if (!lostTypes.empty())
    words.insert(words.end(), {"--read-as", lostTypesText({lostTypes.begin(), lostTypes.end()})});
  std::ranges::move(argumentsOf(edits), std::back_inserter(words));
  if (options.shardBytes) words.insert(words.end(), {"--split", std::to_string(*options.shardBytes)});
  for (const auto& [isOn, flag] : {std::pair(options.joins, "--join"),
                                   {options.replacesOlder, "--force"},
                                   {!options.readsDataBack, "--no-verify"},
                                   {options.allowsOverflow, "--allow-overflow"}})
    if (isOn) words.emplace_back(flag);
  return words;
}

int64_t PlannedFile::bytes() const {
  int64_t total = start->size();
  for (const TensorInfo* tensor : tensors) total += roundedUp(tensor->bytes, alignment);
  return total;
}

int64_t SavePlan::bytes() const {
  int64_t total = 0;
  for (const PlannedFile& file : files) total += file.bytes();
  return total;
}

std::vector<Path> SavePlan::originalsOfWeights() const {
  std::vector<Path> paths = edited.original->filesOfWeights();
  for (const auto& input : edited.inputs) paths.emplace_back(input->path());
  return paths;
}

std::vector<Path> SavePlan::replaced() const {
  return olderFilesWhere(*this, std::identity());
}

std::vector<Path> SavePlan::removed() const {
  return olderFilesWhere(*this, std::logical_not());
}

std::vector<TensorList> divideIntoShards(SavePlan& plan, int64_t firstHeader, int64_t laterHeader,
                                         const std::function<int64_t(const TensorInfo&)>& bytesOf) {
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  std::vector<TensorList> shards(1);
  const auto most = plan.options.shardBytes;
  int64_t filled = firstHeader;
  int64_t oversized = 0;
  // The files of the other formats are no shards: their tensors do not come file by file.
  const bool keepsFiles = !plan.options.joins && !checkpoint.isFolderOfTensors && !checkpoint.isOnnx() &&
                          checkpoint.format != FileFormat::Distributed;
  for (int file = checkpoint.isGguf() || checkpoint.tensors.empty() ? 0 : checkpoint.tensors.front().file;
       const TensorInfo& tensor : checkpoint.tensors) {
    const int64_t bytes = most ? bytesOf(tensor) : 0;
    // A GGUF's first shard may be filled by its keys alone.
    const bool hasContents = !shards.back().empty() || filled > laterHeader;
    if (most ? filled + bytes > *most && hasContents
             : keepsFiles && std::exchange(file, tensor.file) != tensor.file) {
      shards.emplace_back();
      filled = laterHeader;
    }
    shards.back().push_back(&tensor);
    filled += bytes;
    if (most && filled > *most) ++oversized;
  }
  limits::kShards.enforce(shards.size());
  if (oversized > 0)
    plan.remarks.push_back(
        fmt::format("{} larger than asked, since a tensor is never divided",
                    oversized == 1 ? "one shard is" : groupDigits(oversized) + " shards are"));
  if (most && firstHeader > *most)
    plan.remarks.emplace_back("the first shard is larger than asked, since the keys are never divided");
  return shards;
}

std::string shardName(std::string_view stem, size_t number, size_t count, std::string_view extension) {
  return fmt::format("{}-{:05}-of-{:05}{}", stem, number + 1, count, extension);
}

Path aimAtFile(SavePlan& plan) {
  const Path path = plan.options.path;
  if (!path.hasFilename() || localFiles().isFolder(path))
    throw Error("{} is a folder; name a file in it", printable(path.string()));
  plan.folder = path.hasParent() ? path.parent() : ".";
  if (!localFiles().isFolder(plan.folder))
    throw Error("there is no folder {}", printable(plan.folder.string()));
  return path.filename();
}

SavePlan planSave(EditedModel edited, SaveOptions options) {
  SavePlan plan{.edited = std::move(edited), .options = std::move(options)};
  const std::string extension = lowerCase(Path(plan.options.path).extension().string());
  if (plan.edited.model->stored()->isGguf() && extension == ".safetensors")
    plan.edited = withoutNeedsOfLlamaCpp(std::move(plan.edited));
  restoreLayoutOfModules(plan);
  const Checkpoint& checkpoint = *plan.edited.model->stored();
  if (plan.options.path.empty()) throw Error("the copy needs a name");
  if (extension == ".gguf" && !checkpoint.isGguf())
    throw Error("only a GGUF is saved as a GGUF; llama.cpp's convert_hf_to_gguf.py converts other models");
  if (!extension.empty() && isAmong(extension, ".pt .pth .ckpt"))
    throw Error("PyTorch's own files are not written; end the name with .safetensors");
  const bool writesGguf = checkpoint.isGguf() && extension != ".safetensors";
  const bool keepsFormat = checkpoint.format == (writesGguf ? FileFormat::Gguf : FileFormat::Safetensors);
  refuseDamage(plan.edited, keepsFormat && !writesGguf);

  if (checkpoint.files.size() == 1) plan.options.joins = false;
  plan.isExactCopy = keepsFormat && !checkpoint.edited && !checkpoint.isFolderOfTensors &&
                     !checkpoint.pipeline && !plan.options.shardBytes && !plan.options.joins;
  if (writesGguf)
    layOutGguf(plan);
  else
    layOutSafetensors(plan);
  if (!plan.isExactCopy) weighFindings(plan);
  checkPlannedHeaders(plan);
  remarkOnUnverifiedDownload(plan);
  verifySourcesUnchanged(plan);
  claimDestination(plan);
  refuseMisfitWithStayingConfig(plan);
  requireFreeSpace(plan);
  return plan;
}

}  // namespace loupe
