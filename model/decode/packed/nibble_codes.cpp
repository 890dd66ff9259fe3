#include <cstring>

#include "model/decode/packed/layouts.h"
#include "model/decode/packed/packed_tensor.h"

namespace loupe {
namespace {

class NibbleUnpacker final : public Unpacker {
public:
  NibbleUnpacker(const NibbleCodes& layout, const std::stop_token& stop)
      : layout_(layout), codes_(layout.codes, stop), scales_(layout.scales, stop) {
    if (layout.codedScales) scalesOfScales_ = std::make_unique<PartReader>(layout.codedScales->scales, stop);
    for (size_t byte = 0; byte < pairs_.size(); ++byte) {
      pairs_[byte] = {layout.table[byte % 16], layout.table[byte / 16]};
      if (layout.highNibbleFirst) std::swap(pairs_[byte][0], pairs_[byte][1]);
    }
  }

  void unpack(int64_t first, std::span<float> out) override {
    lookUp(first, out);
    const int64_t block = layout_.blockSize;
    scaleGroups(out, first, block, scalesFrom(first / block, groupsUnder(first, std::ssize(out), block)));
  }

private:
  void lookUp(int64_t first, std::span<float> out) {
    Bytes bytes = codes_.bytes(first / 2, groupsUnder(first, std::ssize(out), 2));
    if (first % 2 == 1) {
      out.front() = pairs_[bytes.front()][1];
      out = out.subspan(1);
      bytes = bytes.subspan(1);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < out.size() / 2; ++i)
      std::memcpy(&out[2 * i], pairs_[bytes[i]].data(), 2 * sizeof(float));
    if (out.size() % 2 == 1) out.back() = pairs_[bytes.back()][0];
  }

  std::span<const float> scalesFrom(int64_t first, int64_t count) {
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
};

}  // namespace

TensorPtr NibbleCodes::open() const {
  return makePackedTensor(shape, {&codes, &scales, codedScales ? &codedScales->scales : &scales},
                          [layout = *this](const std::stop_token& stop) {
                            return std::make_unique<NibbleUnpacker>(layout, stop);
                          });
}

}  // namespace loupe
