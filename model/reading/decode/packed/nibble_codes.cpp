#include <algorithm>
#include <bit>
#include <cstring>

#include "model/reading/decode/packed/layouts.h"
#include "model/reading/decode/packed/packed_tensor.h"

namespace loupe {
namespace {

class NibbleUnpacker final : public Unpacker {
public:
  NibbleUnpacker(const NibbleCodes& layout, const std::stop_token& stop)
      : layout_(layout), codes_(layout.codes, stop), scales_(layout.scales, stop) {
    if (layout.codedScales) scalesOfScales_ = std::make_unique<PartReader>(layout.codedScales->scales, stop);
    if (layout.globalScale) globalScale_ = PartReader(layout.globalScale->scale, stop).floats(0, 1).front();
    for (size_t byte = 0; byte < pairs_.size(); ++byte) {
      pairs_[byte] = {layout.table[byte % 16], layout.table[byte / 16]};
      if (layout.highNibbleFirst) std::swap(pairs_[byte][0], pairs_[byte][1]);
    }
  }

  void unpack(int64_t first, std::span<float> out) override {
    const int64_t block = layout_.blockSize;
    const int64_t end = first + std::ssize(out);
    const uint8_t* bytes = codes_.bytes(first / 2, groupsUnder(first, std::ssize(out), 2)).data();
    int64_t done = 0;
    for (int64_t blockEnd = first / block * block;
         const float scale : scalesFrom(first / block, groupsUnder(first, std::ssize(out), block))) {
      blockEnd += block;
      const int64_t count = std::min(blockEnd, end) - first - done;
      lookUp(bytes, first % 2 + done, scale, out.subspan(done, count));
      done += count;
    }
  }

private:
  void lookUp(const uint8_t* bytes, size_t nibble, float scale, std::span<float> out) const {
    // Two pairs, each moved as one double, make a vector of four floats.
    using Two = double __attribute__((vector_size(16)));
    using Four = float __attribute__((vector_size(16)));
    const auto one = [&](size_t i) { out[i] = pairs_[bytes[(nibble + i) / 2]][(nibble + i) % 2] * scale; };
    size_t i = 0;
    if (nibble % 2 == 1) one(i++);
#pragma GCC unroll 4
    for (const uint8_t* next = bytes + (nibble + 1) / 2; i + 4 <= out.size(); i += 4, next += 2) {
      const Four four = std::bit_cast<Four>(Two{std::bit_cast<double>(pairs_[next[0]]),
                                                std::bit_cast<double>(pairs_[next[1]])}) *
                        scale;
      std::memcpy(&out[i], &four, sizeof(four));
    }
    for (; i < out.size(); ++i) one(i);
  }

  int64_t placeInTiles(int64_t block) const {
    const int64_t columns = layout_.shape.back() / layout_.blockSize;
    const int64_t row = block / columns;
    const int64_t column = block % columns;
    const int64_t tile = row / 128 * divideRoundingUp(columns, 4) + column / 4;
    return 512 * tile + 16 * (row % 32) + 4 * (row % 128 / 32) + column % 4;
  }

  std::span<const float> globallyScaledFrom(int64_t first, int64_t count, bool divides) {
    decodedScales_.resize(count);
    if (layout_.tilesScales)
      for (int64_t i = 0; i < count; ++i) scales_.decode(placeInTiles(first + i), {&decodedScales_[i], 1});
    else
      scales_.decode(first, decodedScales_);
    for (float& scale : decodedScales_) scale = divides ? scale / globalScale_ : scale * globalScale_;
    return decodedScales_;
  }

  std::span<const float> scalesFrom(int64_t first, int64_t count) {
    if (const auto& global = layout_.globalScale) return globallyScaledFrom(first, count, global->divides);
    const auto& coded = layout_.codedScales;
    if (!coded) return scales_.floats(first, count);
    decodedScales_.clear();
    for (const uint8_t code : scales_.bytes(first, count)) decodedScales_.push_back(coded->table[code]);
    scaleGroups(
        decodedScales_, first, coded->blockSize,
        scalesOfScales_->floats(first / coded->blockSize, groupsUnder(first, count, coded->blockSize)));
    for (float& scale : decodedScales_) scale += coded->offset;
    return decodedScales_;
  }

  const NibbleCodes& layout_;
  PartReader codes_;
  PartReader scales_;
  std::unique_ptr<PartReader> scalesOfScales_;
  std::array<std::array<float, 2>, 256> pairs_{};
  std::vector<float> decodedScales_;
  float globalScale_ = 1;
};

}  // namespace

TensorPtr NibbleCodes::open() const {
  return makePackedTensor(shape,
                          {&codes, &scales, codedScales ? &codedScales->scales : &scales,
                           globalScale ? &globalScale->scale : &scales},
                          [layout = *this](const std::stop_token& stop) {
                            return std::make_unique<NibbleUnpacker>(layout, stop);
                          });
}

}  // namespace loupe
