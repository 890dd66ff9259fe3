
#include "model/base/io/byte_reader.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/reading/decode/derived_tensors.h"
#include "model/reading/decode/packed/layouts.h"
#include "model/reading/decode/packed/packed_tensor.h"

namespace loupe {
namespace {

constexpr int64_t kWordBytes = 4;

class FieldReader {
public:
  FieldReader(const BitFields& fields, const std::stop_token& stop)
      : fields_(fields), words_(fields.words, stop) {}

  void read(int64_t row, int64_t column, std::span<float> out) {
    if (fields_.packsRows) return readAcrossWords(row, column, out);
    const int64_t firstWord = column * bits_ / 32;
    const int64_t count = divideRoundingUp((column + std::ssize(out)) * bits_, 32) - firstWord;
    const uint8_t* bytes = wordsFrom(row * wordsPerRow_ + firstWord, count);
    // With a spare word, each field lies within two.
    run_.assign(count + 1, 0);
    for (int64_t i = 0; i < count; ++i)
      run_[i] = loadNumber<uint32_t>(bytes + i * kWordBytes) + fields_.wordAddends[(firstWord + i) % 3];
    for (int64_t field = column; float& value : out) {
      const int64_t place = fields_.interleaves ? (field & ~7) + (field & 7) / 2 + (field & 1) * 4 : field;
      const auto bit = static_cast<size_t>(place * bits_ - 32 * firstWord);
      value = static_cast<float>((run_[bit / 32] | uint64_t{run_[bit / 32 + 1]} << 32) >> bit % 32 & mask_);
      ++field;
    }
  }

private:
  void readAcrossWords(int64_t row, int64_t column, std::span<float> out) {
    const int64_t first = row * bits_ / 32 * wordsPerRow_ + column;
    const int64_t shift = row * bits_ % 32;
    const uint8_t* words = wordsFrom(first, std::ssize(out));
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<float>(
          static_cast<int32_t>(loadNumber<uint32_t>(words + i * kWordBytes) >> shift & mask_));
    if (shift + bits_ <= 32) return;
    words = wordsFrom(first + wordsPerRow_, std::ssize(out));
    for (size_t i = 0; i < out.size(); ++i)
      out[i] += static_cast<float>(loadNumber<uint32_t>(words + i * kWordBytes) << (32 - shift) & mask_);
  }

  const uint8_t* wordsFrom(int64_t first, int64_t count) {
    return words_.bytes(first * kWordBytes, count * kWordBytes).data();
  }

  const BitFields& fields_;
  int64_t bits_ = fields_.bits;
  uint32_t mask_ = (1U << bits_) - 1;
  int64_t wordsPerRow_ = fields_.words.shape.back();
  PartReader words_;
  std::vector<uint32_t> run_;
};

class IntegerUnpacker final : public Unpacker {
public:
  IntegerUnpacker(const IntegerCodes& layout, const std::stop_token& stop)
      : layout_(layout), codes_(layout.codes, stop), scales_(layout.scales, stop) {
    if (layout.zeroPoints) zeroPoints_ = std::make_unique<FieldReader>(*layout.zeroPoints, stop);
    if (layout.biases) biases_ = std::make_unique<PartReader>(*layout.biases, stop);
    if (layout.groups) groups_ = std::make_unique<PartReader>(*layout.groups, stop);
  }

  void unpack(int64_t first, std::span<float> out) override {
    const int64_t row = first / layout_.shape.back();
    const int64_t column = first % layout_.shape.back();
    codes_.read(row, column, out);

    const int64_t columnsPerGroup = layout_.inputsAreRows ? 1 : layout_.groupSize;
    const int64_t groupRow = layout_.inputsAreRows ? groupOf(row) : row;
    const int64_t groupColumn = column / columnsPerGroup;
    zeros_.assign(groupsUnder(column, std::ssize(out), columnsPerGroup), 0);
    if (zeroPoints_) zeroPoints_->read(groupRow, groupColumn, zeros_);
    for (float& zero : zeros_) {
      zero += static_cast<float>(layout_.zeroOffset);
      if (layout_.wrapsZeroPoints && zero == static_cast<float>(1 << layout_.codes.bits)) zero = 0;
    }
    const int64_t firstGroup = groupRow * layout_.scales.shape.back() + groupColumn;
    const auto scales = scales_.floats(firstGroup, std::ssize(zeros_));
    const auto biases = biases_ ? biases_->floats(firstGroup, std::ssize(zeros_)) : std::span<const float>();

    size_t group = 0;
    for (int64_t place = column % columnsPerGroup; float& value : out) {
      value = (value - zeros_[group]) * scales[group];
      if (!biases.empty()) value += biases[group];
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
  std::unique_ptr<PartReader> biases_;
  std::unique_ptr<PartReader> groups_;
  std::vector<float> zeros_;
};

}  // namespace

TensorPtr IntegerCodes::open() const {
  const TensorPtr asStored =
      makePackedTensor(shape,
                       {&codes.words, &scales, zeroPoints ? &zeroPoints->words : &scales,
                        groups ? &*groups : &scales, biases ? &*biases : &scales},
                       [layout = *this](const std::stop_token& stop) {
                         return std::make_unique<IntegerUnpacker>(layout, stop);
                       });
  return inputsAreRows ? transposed(asStored) : asStored;
}

}  // namespace loupe
