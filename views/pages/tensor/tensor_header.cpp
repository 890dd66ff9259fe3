#include "views/pages/tensor/tensor_header.h"

#include "model/base/io/path.h"
#include "model/base/tensor/graph_use.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/plot/axes.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

QString extremeText(const Scalar& value, Interval range) {
  const QString exact = qt(exactText(value));
  const QString brief = numberWithin(toDouble(value), range, 100, 5);
  const bool isWhole = std::holds_alternative<int64_t>(value) || std::holds_alternative<uint64_t>(value);
  return isWhole || exact.size() <= brief.size() ? exact : brief;
}

}  // namespace

TensorHeader::TensorHeader() {
  name_->setObjectName("name");
  storage_->setObjectName("storage");
  geometry_->setObjectName("geometry");
  statistics_->setObjectName("statistics");
  codes_->setToolTip(
      tr("Show the stored codes of packed weights, in place of the values that they stand for"));
  codes_->setFocusPolicy(Qt::TabFocus);
  QVBoxLayout* column = headingColumn({name_, geometry_, statistics_, storage_});
  column->setContentsMargins(theme::kMargin, 4, theme::kMargin, 4);
  column->setSpacing(1);
  column->removeWidget(name_);
  firstLine_->addWidget(name_, 1);
  firstLine_->addWidget(codes_);
  column->insertLayout(0, firstLine_);
  setLayout(column);
  connect(codes_, &QCheckBox::toggled, this, &TensorHeader::codesToggled);
}

void TensorHeader::addTools(QWidget* tools) {
  firstLine_->addWidget(tools);
}

void TensorHeader::offerCodes(bool isOffered) {
  codes_->setVisible(isOffered);
}

bool TensorHeader::wantsCodes() const {
  return codes_->isChecked();
}

void TensorHeader::setWantsCodes(bool wantsCodes) {
  codes_->setChecked(wantsCodes);
}

void TensorHeader::setTensor(const Checkpoint& checkpoint, const TensorInfo& tensor) {
  name_->setText(qt(printable(tensor.name, 2000)));
  caveat_ = qt(tensor.caveat);
  const CheckpointFile& file = checkpoint.files[tensor.file];
  const Path path(file.path);
  // Most folders have a file of the same name.
  const Path fileName = checkpoint.isGguf() ? path.filename() : path.parent().filename() / path.filename();
  QList<TextLine::Fact> geometry{{{}, qt(printable(tensor.dtypeName(), 100))},
                                 {tr("shape"), qt(bracketed(tensor.shape))},
                                 {"ne", qt(bracketed(ggmlOrder(tensor.shape)))},
                                 {tr("in"), qt(printable(fileName.string(), 200))},
                                 {{}, qt(plural(tensor.count(), "value"))}};
  if (!tensor.recipe || tensor.isPackedWeight()) geometry.append({{}, qt(humanBytes(tensor.bytes))});
  geometry_->setFacts(geometry);
  if (tensor.isPackedWeight())
    return storage_->setFacts({{{}, qt(rounded(tensor.bitsPerValue(), 3)) + tr(" bits a weight")},
                               {qt(tensor.recipe->description)}});
  if (tensor.recipe) return storage_->setFacts({{tr("computed as"), qt(tensor.recipe->description)}});

  QList<TextLine::Fact> facts{{tr("strides"), qt(bracketed(tensor.strides))}};
  if (tensor.offset) facts.append({tr("offset"), qt(groupDigits(*tensor.offset))});
  if (tensor.offset && file.dataOffset > 0)
    facts.append({tr("in the data section"), qt(groupDigits(*tensor.offset - file.dataOffset))});
  if (const std::string sharers = checkpoint.sharersText(tensor); !sharers.empty())
    facts.append({tr("shares storage with"), qt(sharers)});

  if (tensor.graphUse && tensor.graphUse->storedName != tensor.name)
    facts.append({tensor.isTransposedByExport() ? tr("stored transposed as") : tr("stored as"),
                  qt(printable(tensor.graphUse->storedName, 200))});
  if (tensor.chunks) facts.append({tr("put together from"), qt(plural(std::ssize(*tensor.chunks), "chunk"))});
  if (tensor.bigEndian) facts.append({tr("big-endian")});
  storage_->setFacts(facts);
}

void TensorHeader::setStatistics(const Statistics& statistics) {
  QList<TextLine::Fact> facts;
  if (!caveat_.isEmpty()) facts.append({{}, caveat_, true});
  if (statistics.nan > 0) facts.append({"NaN", qt(groupDigits(statistics.nan)), true});
  if (statistics.inf > 0) facts.append({"Inf", qt(groupDigits(statistics.inf)), true});
  if (const auto& finite = statistics.finite) {
    facts.append({{tr("min"), extremeText(finite->min, finite->range())},
                  {tr("max"), extremeText(finite->max, finite->range())},
                  {tr("mean"), numberWithin(finite->mean, finite->range(), 100, 4)},
                  {tr("std"), qt(rounded(finite->std, 4))}});
    if (finite->kurtosis) facts.append({tr("kurtosis"), qt(rounded(*finite->kurtosis, 3))});
  }
  facts.append({tr("zeros"), qt(groupDigits(statistics.zeros))});
  if (statistics.finiteCount() == statistics.count) facts.append({tr("no NaN or Inf")});
  statistics_->setFacts(facts);
}

void TensorHeader::setRemark(const QString& remark) {
  if (caveat_.isEmpty()) return statistics_->setHint(remark);
  statistics_->setFacts({{{}, caveat_, true}, {remark}});
}

}  // namespace loupe
