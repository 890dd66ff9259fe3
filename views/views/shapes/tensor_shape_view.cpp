#include "views/views/shapes/tensor_shape_view.h"

#include <QBoxLayout>
#include <QLabel>

#include "model/base/text/text.h"
#include "model/live/session/live_health.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/html.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

Html findingsOn(const LiveHealth& health, const TensorInfo& tensor, const QPalette& palette) {
  Html lines;
  for (const Finding& finding : health.findings()) {
    if (finding.tensor != tensor.name) continue;
    const Html code =
        Html(finding.code.name).bold().coloured(theme::severityColour(finding.code.severity, palette));
    lines += (code + "  " + finding.message).paragraph(4);
  }
  return lines;
}

Html bothOrders(const Shape& shape, const QPalette& palette) {
  const size_t rank = shape.size();
  const auto sizes = [&](bool asNe) {
    Html list;
    for (size_t place = 0; place < (asNe ? std::max<size_t>(rank, 4) : rank); ++place) {
      const size_t axis = asNe ? rank - 1 - place : place;
      list +=
          Html(place > 0 ? ", " : "") +
          (place < rank ? Html(std::to_string(shape[axis])).bold().coloured(axisColour(axis, rank, palette))
                        : Html("1").coloured(theme::faintText(palette)));
    }
    return "[" + list + "]";
  };
  constexpr std::array kOrders{"a scalar", "", "rows, then columns", "rows and columns come last"};
  const auto faint = [&](const char* text) { return Html(text).coloured(theme::faintText(palette)); };
  return Html::table(
      {}, 3,
      {{"PyTorch's shape", sizes(false), faint(kOrders[std::min(rank, kOrders.size() - 1)])},
       {"ggml's ne", sizes(true), faint(rank < 2 ? "" : "the same axes backwards: columns first")}},
      palette);
}

/// Empty for a step that ends inside a block, or that no real file could have.
std::string strideInBytes(const TensorInfo& tensor, int64_t stride) {
  const DTypeTraits& traits = traitsOf(tensor.dtype);
  if (tensor.dtype == DType::Unknown) return "";
  if (traits.hasBlocks() && stride == 1) return fmt::format("{} a block", traits.blockBytes);
  int64_t bytes = 0;
  const bool isSound = stride % traits.blockValues == 0 &&
                       !__builtin_mul_overflow(stride / traits.blockValues, traits.blockBytes, &bytes);
  return isSound ? groupDigits(bytes) : "";
}

Html meaningOf(const Dimension& dimension, int64_t size, const QPalette& palette) {
  if (!dimension.size) return dimension.meaning;
  const Html text = fmt::format("{} = {}", *dimension.size, dimension.meaning);
  return dimension.size == size
             ? text
             : ("should be " + text).coloured(theme::severityColour(Severity::Error, palette));
}

Html axisTable(const TensorInfo& tensor, const ExpectedShape& dimensions, const QPalette& palette) {
  const size_t rank = tensor.shape.size();
  std::vector<Html::Row> rows;
  for (size_t axis = 0; axis < rank; ++axis) {
    const QColor colour = axisColour(axis, rank, palette);
    const bool hasStride = axis < tensor.strides.size() && !tensor.recipe;
    rows.push_back({Html(std::to_string(tensor.shape[axis])).bold().coloured(colour),
                    Html(fmt::format("shape[{}]", axis)).coloured(colour),
                    Html(fmt::format("ne[{}]", rank - 1 - axis)).coloured(colour),
                    hasStride ? groupDigits(tensor.strides[axis]) : "",
                    hasStride ? strideInBytes(tensor, tensor.strides[axis]) : "",
                    meaningOf(dimensions[axis], tensor.shape[axis], palette)});
  }
  const bool hasMeanings = !std::ranges::all_of(dimensions, &std::string::empty, &Dimension::meaning);
  const Html::Row headings{"size",
                           "PyTorch",
                           "ggml",
                           tensor.recipe ? "" : "stride",
                           tensor.recipe ? "" : "in bytes (nb)",
                           hasMeanings ? "what it is" : ""};
  return rank == 0 ? Html() : Html::table(headings, headings.size(), rows, palette);
}

std::string storageText(const TensorInfo& tensor) {
  if (tensor.recipe)
    return fmt::format("It is computed: {}, {}.", tensor.dtypeName(), tensor.recipe->description);
  const DTypeTraits& traits = traitsOf(tensor.dtype);
  if (!traits.hasBlocks() || tensor.shape.empty())
    return tensor.fault || tensor.isContiguous()
               ? ""
               : "It is a strided view: the file holds its values in another order, or with gaps.";
  const std::string blocks = fmt::format("{} stores {} values in a block of {}. ", traits.name,
                                         traits.blockValues, plural(traits.blockBytes, "byte"));
  if (tensor.shape.back() % traits.blockValues != 0) return blocks + "A row is not a whole number of blocks.";
  return fmt::format("{}A row is {}; dotted lines mark where they meet.", blocks,
                     plural(tensor.shape.back() / traits.blockValues, "block"));
}

}  // namespace

TensorShapeView::TensorShapeView() : orders_(richLabel()), axes_(richLabel()) {
  orders_->setObjectName("orders");
  axes_->setObjectName("axes");
  QVBoxLayout* sheet = addSheet(this, tr("Shape"));
  sheet->addWidget(orders_);
  sheet->addWidget(box_, 100);
  sheet->addWidget(axes_);
  sheet->addStretch(1);
}

void TensorShapeView::setTensor(std::shared_ptr<const LiveHealth> health, TensorId tensor) {
  suspend();
  health_ = std::move(health);
  tensor_ = tensor;
}

void TensorShapeView::display(const TensorState& /*state*/) {
  suspend();
  following_ = connect(health_.get(), &LiveHealth::findingsChanged, this, &TensorShapeView::fill);
  fill();
}

void TensorShapeView::suspend() {
  disconnect(following_);
}

void TensorShapeView::fill() {
  const TensorInfo& tensor = health_->checkpoint()->tensor(tensor_);
  const auto expected = health_->examination() && !health_->checkpoint()->isExtra(tensor_)
                            ? health_->examination()->expectedShapes[tensor_]
                            : nullptr;
  ExpectedShape dimensions = (expected ? alignedWith(tensor.shape, *expected) : std::nullopt)
                                 .value_or(ExpectedShape(tensor.shape.size()));

  orders_->setText(bothOrders(tensor.shape, palette()).markup());
  axes_->setText((axisTable(tensor, dimensions, palette()) + Html(storageText(tensor)).paragraph(8) +
                  findingsOn(*health_, tensor, palette()))
                     .markup());
  for (size_t axis = 0; Dimension & dimension : dimensions) {
    if (dimension.size.value_or(tensor.shape[axis]) != tensor.shape[axis]) dimension = {};
    ++axis;
  }
  box_->display(tensor, std::move(dimensions));
}

}  // namespace loupe
