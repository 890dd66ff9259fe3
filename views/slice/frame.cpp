#include "views/slice/frame.h"

namespace loupe {
namespace {

constexpr size_t kMostRings = 24;
/// More than this many are a pattern, which shows by itself.
constexpr size_t kMostDots = 2000;

}  // namespace

Frame::Frame(std::shared_ptr<const Picture> source, std::shared_ptr<const CellValues> cellValues)
    : picture(std::move(source)), numbers(std::move(cellValues)) {
  std::vector<Mark> spikes;
  std::vector<Mark> notFinite;
  for (int64_t y = 0; y < raster().height; ++y) {
    for (int64_t x = 0; x < raster().width; ++x) {
      const Bucket& bucket = raster().at(y, x);
      specials.nan |= bucket.nan;
      specials.plusInfinity |= bucket.plusInfinity;
      specials.minusInfinity |= bucket.minusInfinity;
      if (bucket.isAllFinite() && !picture->contrast.isSpike(bucket.furthestFrom(picture->contrast.centre)))
        continue;
      std::vector<Mark>& kind = bucket.isAllFinite() ? spikes : notFinite;
      if (kind.size() <= kMostDots) kind.push_back({y, x});
    }
  }
  for (const std::vector<Mark>* kind : {&spikes, &notFinite}) {
    if (kind->size() > kMostDots) continue;
    for (const Mark& mark : *kind) marks.push_back({mark.y, mark.x, kind->size() <= kMostRings});
  }
}

void Frame::colour(const ColourScale& scale) {
  if (!picture) return;
  image = QImage(static_cast<int>(raster().width), static_cast<int>(raster().height), QImage::Format_RGB32);
  for (int y = 0; y < image.height(); ++y) {
    auto* line = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) line[x] = scale.colourOf(raster().at(y, x));
  }
}

}  // namespace loupe
