#include "model/answers/compare/relate/lora_export.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ostream>
#include <ranges>

#include "model/answers/compare/relate/factors.h"
#include "model/answers/compare/relate/peft_modules.h"
#include "model/answers/compare/results/usual_error.h"
#include "model/answers/export/output_file.h"
#include "model/base/io/draft.h"
#include "model/base/io/folders.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/meaning/names/role.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/formats/safetensors/safetensors_writer.h"

namespace loupe {
namespace {

/// A linear module's weight in A and in B, both as [outputs, inputs] in the source's order.
struct ExportedModule {
  std::string module;
  std::array<TensorPtr, 2> weights;
  bool isStoredTransposed = false;
};

/// Nothing for a step that loses values or changes them.
std::optional<Transform> inverseOf(const Transform& step) {
  using enum Transform::Kind;
  if (step.kind == Transpose) return step;
  if (step.kind == Permute) return Transform{Unpermute, step.arguments};
  if (step.kind == Unpermute) return Transform{Permute, step.arguments};
  return std::nullopt;
}

bool isPlainChangedMatrix(const Pair& pair) {
  if (!pair.alteration || pair.isOnlyRounded() || pair.status() != PairStatus::Changed || !isMatrix(pair) ||
      isTokenTable(pair))
    return false;
  const TensorInfo& weight = *pair.source.tensor;
  const auto canBeUndone = [](const Transform& step) { return inverseOf(step).has_value(); };
  return weight.shape.size() == 2 && pair.converted.tensor->shape.size() == 2 &&
         pair.converted.transforms.empty() && std::ranges::all_of(pair.source.transforms, canBeUndone);
}

/// Empty if an adapter cannot hold its change.
std::vector<LoadedName> adaptedWeightsOf(const Pair& pair, const PeftModules& modules) {
  return isPlainChangedMatrix(pair) ? modules.of(pair.source.tensor->name) : std::vector<LoadedName>();
}

ExportedModule targetOf(const Pair& pair, const LoadedName& loaded, const Comparison& comparison) {
  const std::string& name = pair.source.tensor->name;
  TensorPair weights{openTensor(*pair.source.tensor), openTensor(*pair.converted.tensor)};
  for (const Transform& step : pair.source.transforms | std::views::reverse)
    weights.converted = inverseOf(step).value_or(step).apply(weights.converted);
  ExportedModule target{std::string(withoutWeightEnding(loaded.name)), pair.inOrderOfSides(weights),
                        isConv1dWeight(name, comparison.models[comparison.source]->sideFiles())};
  for (TensorPtr& weight : target.weights) {
    for (const Transform& step : loaded.piece) weight = step.apply(weight);
    if (target.isStoredTransposed) weight = transposed(weight);
  }
  return target;
}

std::string headerFor(std::span<const ExportedModule> targets, int64_t rank) {
  std::vector<TensorInfo> factors;
  const auto add = [&](const ExportedModule& target, std::string_view factor, Shape shape) {
    factors.push_back(
        {.name = fmt::format("base_model.model.{}.{}.weight", target.module, factor), .dtype = DType::F32});
    factors.back().setShape(std::move(shape));
  };
  for (const ExportedModule& target : targets) {
    const Shape& shape = target.weights[kA]->shape();
    add(target, "lora_A", {rank, shape[1]});
    add(target, "lora_B", {shape[0], rank});
  }
  const std::array metadata{MetadataEntry{"format", "string", std::string("pt")}};
  return safetensorsHeader(metadata, pointersTo(factors));
}

/// Returns the sum of the squares that they hold.
double writeFactors(std::span<const ExportedModule> targets, int64_t rank, std::ostream& out,
                    const Work& work) {
  // Each thread holds one target's factors.
  constexpr size_t kMostAtOnce = 8;
  out << headerFor(targets, rank);
  double squares = 0;
  const size_t atOnce = std::min<size_t>(work.threads, kMostAtOnce);
  for (size_t first = 0; first < targets.size(); first += atOnce) {
    std::vector<Factors> batch(std::min(atOnce, targets.size() - first));
    parallelFor(std::ssize(batch), work.withoutProgress(), [&](int /*worker*/, int64_t number) {
      const auto& [a, b] = targets[first + number].weights;
      batch[number] = factorChange(*a, *b, rank, work);
    });
    for (const Factors& factors : batch) {
      for (const RowMajor<float>* factor : {&factors.down, &factors.up})
        out.write(reinterpret_cast<const char*>(factor->data()), factor->size() * int64_t{sizeof(float)});
      squares += factors.squares;
    }
    work.report(static_cast<double>(first + batch.size()) / static_cast<double>(targets.size()));
  }
  return squares;
}

void writeConfig(std::span<const ExportedModule> targets, int64_t rank, std::ostream& out) {
  JsonWriter json(out);
  json.object([&] {
    json.field("peft_type", "LORA");
    json.field("r", rank);
    // The factors are the update itself, so its scale must be 1.
    json.field("lora_alpha", rank);
    json.field("target_modules", targets | std::views::transform(&ExportedModule::module));
    json.field("fan_in_fan_out", std::ranges::any_of(targets, &ExportedModule::isStoredTransposed));
    json.field("inference_mode", true);
  });
  out << '\n';
}

/// A new or empty folder. Unless it is kept, what was put there goes again.
class AdapterFolder {
public:
  explicit AdapterFolder(const std::string& path) : path_(path) {
    if (!localFiles().isFolder(path_)) {
      if (const std::error_code failure = makeFolder(path_))
        throw Error("cannot make the folder {}: {}", printable(path), systemReason(failure));
      removal_.emplace(path_);
    }
    if (!isEmptyFolder(path_))
      throw Error("{} is not empty, and nothing is overwritten; choose a new folder", printable(path));
  }
  AdapterFolder(const AdapterFolder&) = delete;
  AdapterFolder& operator=(const AdapterFolder&) = delete;
  ~AdapterFolder() {
    if (isKept_) return;
    for (const Path& file : files_) removeEntry(file);
    if (removal_) removeEntry(path_);
  }

  void write(const std::string& name, const std::vector<Path>& sources,
             const std::function<void(std::ostream&)>& content) {
    const ExportKind kind{"replaced", [](const Path& /*path*/, std::string_view /*text*/) { return false; },
                          true};
    writeOutputFile((path_ / name).string(), kind, sources, content);
    files_.push_back(path_ / name);
  }
  void keep() { isKept_ = true; }

private:
  Path path_;
  /// Set if the folder is new.
  std::optional<RemovedOnSignal> removal_;
  std::vector<Path> files_;
  bool isKept_ = false;
};

}  // namespace

std::string SavedLora::text() const {
  // Rounding down keeps "100%" for an adapter that holds it all.
  const double percent = std::floor(1000 * heldShare + 0.01) / 10;
  std::string whole = fmt::format("a LoRA of rank {} for {}, which holds {:g}% of the change", rank,
                                  plural(targets, "weight"), percent);
  if (percent < 99.9 && mayRestBeRounding) whole += "; the rest may be rounding";
  return leftOut == 0 ? whole : fmt::format("{}; it leaves out {}", whole, plural(leftOut, "changed tensor"));
}

std::string obstacleToLora(const Comparison& comparison) {
  const Relation relation = comparison.relation.value_or(Relation());
  if (!relation.update && !relation.direction && !relation.training)
    return "B is not known to be A with changed weights";
  if (!relation.layers.empty()) return "B has other layers than A, which an adapter cannot give it";
  if (comparison.checkpoints[comparison.source]->isGguf())
    return "PEFT needs the names of a transformers model, and both sides are GGUF";
  const PeftModules modules(*comparison.models[comparison.source]);
  const auto isLeftOut = [&](const Pair& pair) { return adaptedWeightsOf(pair, modules).empty(); };
  if (std::ranges::all_of(comparison.pairs, isLeftOut))
    return "no changed weight is known to be that of a linear layer which PEFT can adapt";
  return {};
}

std::optional<int64_t> suggestedRankOf(const Comparison& comparison) {
  const Relation relation = comparison.relation.value_or(Relation());
  if (const auto& update = relation.update; update && update->isBound)
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(update->highestRank)));
  if (relation.update) return relation.update->highestRank;
  return relation.direction && !relation.training ? std::optional<int64_t>(1) : std::nullopt;
}

SavedLora saveLora(const Comparison& comparison, int64_t rank, const std::string& folder, const Work& work) {
  if (const std::string obstacle = obstacleToLora(comparison); !obstacle.empty())
    throw Error("no LoRA can be saved: {}", obstacle);
  SavedLora saved{.rank = rank};
  const PeftModules modules(*comparison.models[comparison.source]);
  std::vector<ExportedModule> targets;
  Wide change = 0;
  Wide rounding = 0;
  for (const Pair& pair : comparison.pairs) {
    const std::vector<LoadedName> adapted = adaptedWeightsOf(pair, modules);
    for (const LoadedName& loaded : adapted) targets.push_back(targetOf(pair, loaded, comparison));
    const bool isRounded = pair.status() == PairStatus::Changed && pair.usualError && !pair.suspicion;
    if (pair.isOnlyRounded()) continue;
    if (!pair.alteration && (!pair.differs() || isRounded)) continue;
    ++(adapted.empty() ? saved.leftOut : saved.targets);
    const Difference difference = pair.differenceFromA().value_or(Difference());
    const double usual = pair.usualError.value_or(assumedRoundingOf(*pair.mainSide().tensor));
    change += difference.squares;
    rounding += std::min(difference.squares, difference.referenceSquares * usual * usual);
  }
  std::vector<Path> sources = comparison.models[kA]->filesOfWeights();
  std::ranges::copy(comparison.models[kB]->filesOfWeights(), std::back_inserter(sources));

  AdapterFolder adapter(folder);
  double held = 0;
  adapter.write("adapter_model.safetensors", sources,
                [&](std::ostream& out) { held = writeFactors(targets, rank, out, work); });
  adapter.write("adapter_config.json", sources, [&](std::ostream& out) { writeConfig(targets, rank, out); });
  adapter.keep();
  saved.heldShare = std::min(held / static_cast<double>(change), 1.0);
  saved.mayRestBeRounding = 1 - saved.heldShare <= 2 * static_cast<double>(rounding / change);
  return saved;
}

}  // namespace loupe
