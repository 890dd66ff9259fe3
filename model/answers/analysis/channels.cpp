#include "model/answers/analysis/channels.h"

#include <algorithm>
#include <cmath>

#include "model/answers/analysis/scan.h"
#include "model/base/tensor/limits.h"
#include "model/reading/decode/derived_tensors.h"

namespace loupe {
namespace {

constexpr limits::Limit kChannels{1 << 21, "channels along one axis"};

/// One thread's sums for all channels.
template <class Real>
class ChannelSums {
public:
  ChannelSums(const Tensor& tensor, size_t axis, const std::stop_token& stop)
      : sums(tensor.shape()[axis]),
        squares(sums.size()),
        largest(sums.size()),
        notFinite(sums.size()),
        reader_(tensor, stop),
        axis_(axis) {}

  void add(const Region& tile) {
    const std::span<const Real> values = reader_.read(tile);
    const Range& range = tile[axis_];
    const int64_t length = valueCount({tile.begin() + axis_ + 1, tile.end()});
    if (length == 1) return addColumns(values, columnsIn(range));
    for (int64_t line = 0; line * length < std::ssize(values); ++line)
      addLine(values.subspan(line * length, length), range.start + line % range.count);
  }

  std::vector<double> sums;
  std::vector<double> squares;
  std::vector<double> largest;
  std::vector<int64_t> notFinite;

private:
  ColumnSums columnsIn(const Range& range) {
    const auto part = [&](auto& all) { return std::span(all).subspan(range.start, range.count); };
    return {part(sums), part(squares), part(largest), part(notFinite)};
  }

  void addLine(std::span<const Real> values, int64_t channel) {
    LineSums line = sumLine(values);
    if (!std::isfinite(line.sum)) {
      finite_.assign(values.begin(), values.end());
      notFinite[channel] += std::erase_if(finite_, [](Real value) { return !std::isfinite(value); });
      line = sumLine(std::span<const Real>(finite_));
    }
    sums[channel] += line.sum;
    squares[channel] += line.squares;
    largest[channel] = std::max(largest[channel], line.largest);
  }

  TileReader<Real> reader_;
  size_t axis_;
  std::vector<Real> finite_;
};

template <class Real>
Channels measureAs(const Tensor& tensor, size_t axis, const Work& work) {
  // The sums of columns are loaded and stored once for each tile, so those want more rows in one.
  // Many more would push each other out of the first cache.
  const bool areColumns = axis + 1 == tensor.shape().size();
  // Each thread keeps sums for all channels.
  constexpr int64_t kMostSums = 2 * kChannels.most;
  // Threads make the last digits vary from run to run, which a small tensor need not suffer.
  constexpr int64_t kValuesPerThread = 1 << 22;
  const int64_t threads = std::min(kMostSums / std::max<int64_t>(tensor.shape()[axis], 1),
                                   divideRoundingUp(tensor.count(), kValuesPerThread));
  const auto parts = forEachTile(
      tensor.tiling(kScanTileValues * (areColumns ? 2 : 1)), work.withAtMost(threads),
      [&] { return ChannelSums<Real>(tensor, axis, work.stop); },
      [](ChannelSums<Real>& sums, const Region& tile, int64_t /*chunk*/) { sums.add(tile); });
  Channels channels(tensor.shape()[axis]);
  for (size_t i = 0; Channel & channel : channels) {
    for (const auto& part : parts) {
      channel = {channel.rms + part->squares[i], channel.mean + part->sums[i],
                 std::max(channel.largest, part->largest[i]), channel.notFinite + part->notFinite[i]};
    }
    const int64_t finite = tensor.count() / std::ssize(channels) - channel.notFinite;
    channel = {std::sqrt(channel.rms / finite), channel.mean / finite, finite > 0 ? channel.largest : NAN,
               channel.notFinite};
    ++i;
  }
  return channels;
}

/// A matrix whose rows, or whose columns, are all the same.
class RepeatedLine final : public GenericReader<RepeatedLine> {
public:
  RepeatedLine(const Channels& line, size_t along) : line_(line), along_(along) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    for (int64_t row = 0, next = 0; row < region[0].count; ++row)
      for (int64_t column = 0; column < region[1].count; ++column)
        out[next++] = static_cast<Out>(line_[along_ == 0 ? region[0].at(row) : region[1].at(column)].mean);
  }

private:
  const Channels& line_;
  size_t along_;
};

}  // namespace

Channels measureChannels(const Tensor& tensor, size_t axis, const Work& work) {
  kChannels.enforce(tensor.shape()[axis]);
  Channels channels = tensor.layout().fitsFloat ? measureAs<float>(tensor, axis, work)
                                                : measureAs<double>(tensor, axis, work);
  tensor.verifyUnchanged();
  return channels;
}

std::vector<double> distancesFromMean(const Tensor& matrix, size_t axis, const Work& work) {
  const Channels means = measureChannels(matrix, 1 - axis, work.part(0, 0.3));
  const TensorPtr repeated = computedTensor(
      {matrix.shape(), matrix.layout().strides}, {},
      [&](const std::stop_token& /*stop*/) { return std::make_unique<RepeatedLine>(means, 1 - axis); });
  const Channels centred =
      measureChannels(*difference(repeated, matrix.shared_from_this()), axis, work.part(0.3, 1));
  std::vector<double> distances(centred.size());
  std::ranges::transform(centred, distances.begin(), &Channel::rms);
  return distances;
}

}  // namespace loupe
