#include "model/answers/merge/update_sizes.h"

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/statistics.h"
#include "model/answers/merge/true_update.h"
#include "model/base/io/download_context.h"
#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/decode/tile_reader.h"

namespace loupe {
namespace {

/// Above it, the factors' products with themselves would take much memory.
constexpr int64_t kHighestQuickRank = 1024;

double rootMeanSquareOf(const Tensor& tensor, std::string_view name, const Work& work) {
  const auto finite = computeSummary(tensor, work).finite;
  if (!finite) throw Error("{} has no finite value", printable(name, 200));
  return std::hypot(finite->mean, finite->std);
}

/// The products of each of a factor's lines with each other, where `rankAxis` counts those lines.
Eigen::MatrixXd innerProductsOf(const TensorInfo& factor, size_t rankAxis, const Work& work) {
  constexpr int64_t kValuesAtOnce = 1 << 16;
  const TensorPtr tensor = openTensor(factor);
  const int64_t rank = factor.shape[rankAxis];
  const int64_t length = factor.shape[1 - rankAxis];
  const int64_t step = std::max<int64_t>(kValuesAtOnce / (factor.count() / length), 1);
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(rank, rank);
  TileReader<double> reader(*tensor, work.stop);
  for (int64_t done = 0; done < length; done += step) {
    work.throwIfStopped();
    Region region = wholeRegion(factor.shape);
    region[1 - rankAxis] = {done, std::min(step, length - done)};
    const double* values = reader.read(region).data();
    const int64_t others = valueCount(region) / rank;
    const Eigen::MatrixXd lines =
        rankAxis == 0 ? Eigen::MatrixXd(Eigen::MatrixXd::Map(values, others, rank).transpose())
                      : Eigen::MatrixXd(Eigen::MatrixXd::Map(values, rank, others));
    products.noalias() += lines * lines.transpose();
  }
  tensor->verifyUnchanged();
  return products;
}

/// The squares of B x A add up to the products of the two factors' inner products, so the update itself need
/// not be computed. Nothing where that does not hold, or a value is not finite.
std::optional<double> sizeByFactors(const Examination& examined, const Adapter::Target& target,
                                    const Work& work) {
  if (!target.isPlainLora() || !target.down || !target.up || target.diagonal || target.isEmbedding ||
      target.stackAxes > 0 || target.rank > kHighestQuickRank)
    return std::nullopt;
  const TensorInfo& down = examined.tensor(*target.down);
  const TensorInfo& up = examined.tensor(*target.up);
  const bool isMlx = examined.adapter && examined.adapter->scheme == Adapter::Scheme::Mlx;
  if (isMlx || down.count() / down.shape[1] > kHighestQuickRank * 64) return std::nullopt;
  const double squares = innerProductsOf(down, 0, work).cwiseProduct(innerProductsOf(up, 1, work)).sum();
  if (!std::isfinite(squares)) return std::nullopt;
  return std::abs(target.scale.value_or(1)) *
         std::sqrt(std::max(squares, 0.0) / static_cast<double>(elementCount(target.shape)));
}

void measureTarget(const Examination& adapter, const Adapter::Target& target, const AdapterFit* fit,
                   const AdapterFit::Match* match, UpdateSize& size, const Work& work) {
  const TensorInfo& info = updateInfoOf(adapter, target);
  const bool fits = match != nullptr && match->status == AdapterFit::Status::Fits;
  if (fits && target.magnitude)
    errorIn([&] {
      size.update = rootMeanSquareOf(*doraUpdate(adapter, target, *fit, *match, work.part(0, 0.4)), info.name,
                                     work.part(0.4, 0.8));
    });
  if (!size.update) {
    size.caveat = info.caveat;
    size.update = sizeByFactors(adapter, target, work);
  }
  if (!size.update) size.update = rootMeanSquareOf(*openTensor(info), info.name, work.part(0, 0.8));
  if (!match) return;
  if (!fits) throw Error("in the base, it is {}", wordsFor(match->status));
  size.base = rootMeanSquareOf(*match->open(), match->baseName, work.part(0.8, 1));
}

}  // namespace

std::vector<UpdateSize> measureUpdates(const Examination& adapter, const AdapterFit* fit, const Work& work) {
  if (!adapter.adapter) return {};
  const std::vector<Adapter::Target>& targets = adapter.adapter->targets;
  TensorList weights;
  for (const AdapterFit::Match& match : fit ? std::span(fit->matches) : std::span<const AdapterFit::Match>())
    for (const WeightPiece& piece : match.pieces) weights.push_back(piece.tensor);
  // The tab starts this by itself, so even a moderate download is asked for.
  DownloadContext::announce(missingBytesOf(*adapter.checkpoint, pointersTo(adapter.checkpoint->tensors)) +
                                (fit ? missingBytesOf(*fit->base->unpacked(), weights) : 0),
                            kUnaskedDownloadBytes);
  std::vector<int64_t> counts(targets.size());
  std::ranges::transform(targets, counts.begin(), [&](const Adapter::Target& target) {
    if (!target.update) return int64_t{0};
    return !fit && target.isPlainLora() ? adapter.tensor(target.anyFactor()).count()
                                        : elementCount(target.shape);
  });
  std::vector<UpdateSize> sizes(targets.size());
  const auto measure = [&](size_t number, const Work& part) {
    sizes[number].obstacle = errorIn([&] {
      measureTarget(adapter, targets[number], fit, fit ? &fit->matches[number] : nullptr, sizes[number],
                    part);
    });
  };
  runInBatches(counts, work, measure, [](size_t /*number*/) {});
  return sizes;
}

BlockStrengths strengthsOf(const BlockGrid& grid,
                           const std::function<std::optional<double>(int target)>& measureOf) {
  BlockStrengths strengths;
  std::map<std::string_view, std::vector<std::pair<double, size_t>>> bySlot;
  for (const BlockGrid::Block& block : grid.blocks) {
    double squares = 0;
    int count = 0;
    for (const auto& [row, targets] : block.cells) {
      for (const int target : targets) {
        const auto measure = measureOf(target);
        squares += std::pow(measure.value_or(0), 2);
        count += measure ? 1 : 0;
      }
    }
    const double strength = std::sqrt(squares / std::max(count, 1));
    if (strength > 0 && !block.isOutside)
      bySlot[block.slot].emplace_back(strength, strengths.ofBlocks.size());
    strengths.ofBlocks.push_back(count > 0 ? std::optional(strength) : std::nullopt);
  }
  for (auto& [slot, blocks] : bySlot) {
    std::ranges::sort(blocks);
    const double factor = blocks.back().first / blocks[(blocks.size() - 1) / 2].first;
    if (blocks.size() > 1 && (!strengths.strongest || factor > strengths.strongest->second))
      strengths.strongest = {blocks.back().second, factor};
  }
  return strengths;
}

}  // namespace loupe
