#include "model/decode/affine_tensor.h"

#include "model/decode/tile_reader.h"

namespace loupe {
namespace {

class AffineReader final : public GenericReader<AffineReader> {
public:
  AffineReader(const Tensor& codes, const Tensor& scales, const Tensor& zeroPoints,
               const std::stop_token& stop)
      : codes_(codes, stop), scales_(scales, stop), zeroPoints_(zeroPoints, stop) {}

  template <class Out>
  void readAs(const Region& region, std::span<Out> out) {
    const auto codes = codes_.read(region);
    const auto scales = scales_.read(region);
    const auto zeroPoints = zeroPoints_.read(region);
    for (size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<float>((codes[i] - zeroPoints[i]) * scales[i]);
  }

private:
  TileReader<double> codes_;
  TileReader<double> scales_;
  TileReader<double> zeroPoints_;
};

class AffineTensor final : public Tensor {
public:
  AffineTensor(TensorPtr codes, TensorPtr scales, TensorPtr zeroPoints)
      : Tensor({.shape = codes->shape(), .strides = codes->layout().strides}),
        codes_(std::move(codes)),
        scales_(std::move(scales)),
        zeroPoints_(std::move(zeroPoints)) {}

  std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const override {
    return std::make_unique<AffineReader>(*codes_, *scales_, *zeroPoints_, stop);
  }

  void verifyUnchanged() const override {
    for (const TensorPtr& part : {codes_, scales_, zeroPoints_}) part->verifyUnchanged();
  }

private:
  TensorPtr codes_;
  TensorPtr scales_;
  TensorPtr zeroPoints_;
};

}  // namespace

TensorPtr makeAffineTensor(TensorPtr codes, TensorPtr scales, TensorPtr zeroPoints) {
  return std::make_shared<AffineTensor>(std::move(codes), std::move(scales), std::move(zeroPoints));
}

}  // namespace loupe
