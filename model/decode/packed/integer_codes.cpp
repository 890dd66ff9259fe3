
#include "model/decode/derived_tensors.h"
#include "model/decode/packed/layouts.h"
#include "model/decode/packed/packed_tensor.h"
#include "model/io/byte_reader.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

constexpr int64_t kWordBytes = 4;

class FieldReader {
public:
  FieldReader(const BitFields& fields, const std::stop_token& stop)
      : fields_(fields), words_(fields.words, stop) {}

  void read(int64_t row, int64_t column, std::span<float> out) {
    const int bits = fields_.bits;
    const int64_t perWord = 32 / bits;
    const int64_t wordsPerRow = fields_.words.shape.back();
    const auto fieldOf = [mask = (1 << bits) - 1](const uint8_t* word, int64_t shift) {
      return static_cast<float>(loadNumber<int32_t>(word) >> shift & mask);
    };
    if (fields_.packsRows) {
      const uint8_t* words = wordsFrom(row / perWord * wordsPerRow + column, std::ssize(out));
      const int64_t shift = row % perWord * bits;
      for (size_t i = 0; i < out.size(); ++i) out[i] = fieldOf(words + i * kWordBytes, shift);
      return;
    }
    const uint8_t* word =
        wordsFrom(row * wordsPerRow + column / perWord, groupsUnder(column, std::ssize(out), perWord));
    for (int64_t field = column % perWord; float& value : out) {
      value = fieldOf(word, bits * (fields_.interleaves ? field / 2 + field % 2 * 4 : field));
      if (++field < perWord) continue;
      field = 0;
      word += kWordBytes;
    }
  }

private:
  const uint8_t* wordsFrom(int64_t first, int64_t count) {
    return words_.bytes(first * kWordBytes, count * kWordBytes).data();
  }

  const BitFields& fields_;
  PartReader words_;
};

class IntegerUnpacker final : public Unpacker {
public:
  IntegerUnpacker(const IntegerCodes& layout, const std::stop_token& stop)
      : layout_(layout), codes_(layout.codes, stop), scales_(layout.scales, stop) {
    if (layout.zeroPoints) zeroPoints_ = std::make_unique<FieldReader>(*layout.zeroPoints, stop);
    if (layout.groups) groups_ = std::make_unique<PartReader>(*layout.groups, stop);
  }

  void unpack(int64_t first, std::span<float> out) override {
    const int64_t row = first / layout_.shape[1];
    const int64_t column = first % layout_.shape[1];
    codes_.read(row, column, out);

    const int64_t columnsPerGroup = layout_.inputsAreRows ? 1 : layout_.groupSize;
    const int64_t groupRow = layout_.inputsAreRows ? groupOf(row) : row;
    const int64_t groupColumn = column / columnsPerGroup;
    zeros_.assign(groupsUnder(column, std::ssize(out), columnsPerGroup), 0);
    if (zeroPoints_) zeroPoints_->read(groupRow, groupColumn, zeros_);
    const auto scales = scales_.floats(groupRow * layout_.scales.shape[1] + groupColumn, std::ssize(zeros_));

    const auto offset = static_cast<float>(layout_.zeroOffset);
    size_t group = 0;
    for (int64_t place = column % columnsPerGroup; float& value : out) {
      value = (value - (zeros_[group] + offset)) * scales[group];
      if (++place < columnsPerGroup) continue;
      place = 0;
      ++group;
    }
  }

private:
  int64_t groupOf(int64_t row) {
    if (!groups_) return row / layout_.groupSize;
    const auto group = loadNumber<int32_t>(groups_->bytes(row * kWordBytes, kWordBytes).data());
    if (group < 0 || group >= layout_.scales.shape[0])
      throw Error("its g_idx names group {}, but there are scales for {}", group,
                  plural(layout_.scales.shape[0], "group"));
    return group;
  }

  const IntegerCodes& layout_;
  FieldReader codes_;
  PartReader scales_;
  std::unique_ptr<FieldReader> zeroPoints_;
  std::unique_ptr<PartReader> groups_;
  std::vector<float> zeros_;
};

}  // namespace

TensorPtr IntegerCodes::open() const {
  const TensorPtr asStored = makePackedTensor(
      shape, {&codes.words, &scales, zeroPoints ? &zeroPoints->words : &scales, groups ? &*groups : &scales},
      [layout = *this](const std::stop_token& stop) {
        return std::make_unique<IntegerUnpacker>(layout, stop);
      });
  return inputsAreRows ? transposed(asStored) : asStored;
}

}  // namespace loupe
