#include "model/reading/decode/packed/layouts.h"
#include "model/reading/decode/packed/packed_tensor.h"

namespace loupe {
namespace {

class ScaledUnpacker final : public Unpacker {
public:
  ScaledUnpacker(const ScaledCodes& layout, const std::stop_token& stop)
      : layout_(layout), codes_(layout.codes, stop), scales_(layout.scales, stop) {}

  void unpack(int64_t first, std::span<float> out) override {
    codes_.decode(first, out);
    const int64_t column = first % columns_;
    const int64_t line = first / columns_;
    const int64_t band =
        line / rows_ * divideRoundingUp(rows_, layout_.blockRows) + line % rows_ / layout_.blockRows;
    const int64_t block =
        band * divideRoundingUp(columns_, layout_.blockColumns) + column / layout_.blockColumns;
    // One scale for a whole stack of matrices serves each.
    const int64_t firstScale = hasOneScale_ ? 0 : block;
    const auto scales =
        scales_.floats(firstScale, groupsUnder(column, std::ssize(out), layout_.blockColumns));
    if (layout_.divides) {
      for (int64_t place = column % layout_.blockColumns; float& value : out)
        value /= scales[place++ / layout_.blockColumns];
      return;
    }
    scaleGroups(out, column, layout_.blockColumns, scales);
    if (layout_.factor != 1) scaleGroups(out, 0, std::ssize(out), {&layout_.factor, 1});
  }

private:
  const ScaledCodes& layout_;
  int64_t columns_ = layout_.codes.shape.back();
  int64_t rows_ = layout_.codes.shape.end()[-2];
  bool hasOneScale_ = elementCount(layout_.scales.shape) == 1;
  PartReader codes_;
  PartReader scales_;
};

}  // namespace

TensorPtr ScaledCodes::open() const {
  return makePackedTensor(codes.shape, {&codes, &scales}, [layout = *this](const std::stop_token& stop) {
    return std::make_unique<ScaledUnpacker>(layout, stop);
  });
}

}  // namespace loupe
