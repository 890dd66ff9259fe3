#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>

#include "model/base/io/byte_source.h"
#include "model/base/tensor/dtype.h"
#include "model/base/tensor/region.h"
#include "model/base/tensor/scalar.h"

namespace loupe {

class Tensor;
using TensorPtr = std::shared_ptr<const Tensor>;

/// Whatever has a shape and yields values. Every analysis and view takes this, stored or computed.
/// Making one reads no data.
class Tensor : public std::enable_shared_from_this<Tensor> {
public:
  /// Reads for one thread, while its tensor lives. A region lies within the tensor, and `out` has room for
  /// just its values.
  class Reader {
  public:
    virtual ~Reader() = default;

    /// Floats and doubles get the magnitude of a complex value.
    void read(const Region& region, std::span<float> out) { fill(checked(region, out.size()), out); }
    void read(const Region& region, std::span<double> out) { fill(checked(region, out.size()), out); }
    void read(const Region& region, std::span<Scalar> out) { fill(checked(region, out.size()), out); }
    /// The elements undecoded, until the next call. Only for a tensor that has an `elementType`.
    Bytes elements(const Region& region) { return gather(checked(region, valueCount(region))); }

  private:
    friend Tensor;
    const Region& checked(const Region& region, size_t room) const;
    virtual void fill(const Region& region, std::span<float> out) = 0;
    virtual void fill(const Region& region, std::span<double> out) = 0;
    virtual void fill(const Region& region, std::span<Scalar> out) = 0;
    virtual Bytes gather(const Region& /*region*/) { return {}; }

    const Shape* shape_ = nullptr;
  };

  struct Layout {
    Shape shape;
    /// Only their order matters: it says along which axes reading is cheap.
    Strides strides;
    ValueKind kind = ValueKind::Float;
    /// Whether a float holds every value exactly.
    bool fitsFloat = true;
    /// Set if each value is just one stored element of this dtype.
    std::optional<DType> elementType;
  };

  explicit Tensor(Layout layout) : layout_(std::move(layout)) {}
  virtual ~Tensor() = default;

  const Layout& layout() const { return layout_; }
  const Shape& shape() const { return layout_.shape; }
  int64_t count() const { return elementCount(layout_.shape); }

  /// Those longer than 1, the one along which reading is cheapest last.
  std::vector<size_t> axesInStorageOrder() const;
  /// Tiles that are compact in storage.
  Tiling tiling(int64_t tileValues) const { return {wholeRegion(shape()), tileValues, layout_.strides}; }

  /// May take long, so never call it on the UI thread.
  std::unique_ptr<Reader> reader(const std::stop_token& stop) const;
  /// The same values in whichever shape reads fastest, for work that ignores their positions.
  virtual TensorPtr unordered() const { return shared_from_this(); }
  /// Throws FileChanged if values read so far may be stale. Call it before showing any result.
  virtual void verifyUnchanged() const = 0;
  /// How much must be downloaded to read all that it is made from.
  virtual int64_t missingBytes() const = 0;

private:
  virtual std::unique_ptr<Reader> makeReader(const std::stop_token& stop) const = 0;

  Layout layout_;
};

/// Implements the three reads with one member template of `Derived`, `readAs`.
template <class Derived>
class GenericReader : public Tensor::Reader {
  friend Derived;
  GenericReader() = default;
  void fill(const Region& region, std::span<float> out) final { self().readAs(region, out); }
  void fill(const Region& region, std::span<double> out) final { self().readAs(region, out); }
  void fill(const Region& region, std::span<Scalar> out) final { self().readAs(region, out); }

  Derived& self() { return static_cast<Derived&>(*this); }
};

using MakeReader = std::function<std::unique_ptr<Tensor::Reader>(const std::stop_token&)>;

/// A tensor whose values are computed from `sources`, which it keeps open.
TensorPtr computedTensor(Tensor::Layout layout, std::vector<TensorPtr> sources, MakeReader make);

int64_t missingBytesOf(std::span<const TensorPtr> tensors);

/// The exact values of a small region, checked to be current.
std::vector<Scalar> readExactly(const Tensor& tensor, const Region& region, const std::stop_token& stop = {});

}  // namespace loupe
