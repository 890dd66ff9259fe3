#include "views/pages/compare/pair_page.h"

#include <QAction>
#include <QGridLayout>

#include "model/answers/compare/measure/importance.h"
#include "model/answers/compare/results/pair_text.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/reading/decode/derived_tensors.h"
#include "views/pages/tensor/find_button.h"
#include "views/parts/export/offers.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"
#include "views/views/channels/channels_view.h"
#include "views/views/histogram/histogram_view.h"
#include "views/views/slice/slice_view.h"
#include "views/views/spectrum/spectrum_view.h"
#include "views/views/values/values_view.h"

namespace loupe {
namespace {

/// A over B, above the difference.
class PairHistograms final : public TensorView {
public:
  explicit PairHistograms(JobQueue& jobs)
      : sides_(new HistogramView(jobs)), difference_(new HistogramView(jobs)) {
    difference_->setCaption("B − A", "B − A");
    QVBoxLayout* column = flushColumn(this);
    for (HistogramView* view : {sides_, difference_}) {
      view->startWithoutOutliers();
      // The least heights of two charts would make a small window grow.
      view->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
      column->addWidget(view, 1);
    }
    offerPicture(this, tr("Histograms"), {sides_->captionAndChart() + difference_->captionAndChart()});
  }

  void display(const TensorState& state) override {
    difference_->setVisible(static_cast<bool>(state.partner));
    sides_->setCaption(state.partner ? tr("A, with B in orange") : "",
                       state.partner ? tr("A and B") : tr("one side"));
    sides_->display(state);
    if (!state.partner) return;
    difference_->display({.subject = state.difference, .statistics = state.statistics});
  }

  void suspend() override {
    sides_->suspend();
    difference_->suspend();
  }

private:
  HistogramView* sides_;
  HistogramView* difference_;
};

/// Each from its first position, as far as both reach. Nothing unless they have as many axes.
std::optional<std::array<TensorPtr, 2>> commonPartsOf(const Pair& pair) {
  std::array<TensorPtr, 2> tensors = pair.inOrderOfSides(pair.open());
  Shape common = tensors[kA]->shape();
  if (common == tensors[kB]->shape()) return tensors;
  if (common.size() != tensors[kB]->shape().size()) return std::nullopt;
  std::ranges::transform(common, tensors[kB]->shape(), common.begin(), std::ranges::min);
  for (TensorPtr& tensor : tensors)
    tensor = cutOut(tensor, wholeRegion(common), [](size_t /*axis*/) { return true; });
  return tensors;
}

std::optional<std::pair<Side, int64_t>> extraRowsOf(const Pair& pair) {
  if (!pair.hasBothSides()) return std::nullopt;
  const Shape a = pair.side(kA).shape();
  const Shape b = pair.side(kB).shape();
  if (a.empty() || a.size() != b.size() || a[0] == b[0] || std::min(a[0], b[0]) == 0 ||
      !std::equal(a.begin() + 1, a.end(), b.begin() + 1))
    return std::nullopt;
  return std::pair(a[0] > b[0] ? Side::A : Side::B, std::min(a[0], b[0]));
}

}  // namespace

PairPage::PairPage(Session& session, const LiveComparison& live) : PairPage(session, live, new QWidget) {}

PairPage::PairPage(Session& session, const LiveComparison& live, QWidget* heading)
    : ValuePage(session.jobs(), heading,
                {{View::Slice, new SliceView(session.jobs(), SliceView::Panes::PairAndDifference)},
                 {View::Histogram, new PairHistograms(session.jobs())},
                 {View::Values, new ValuesView(session.jobs())},
                 {View::Channels, new ChannelsView(session.jobs())},
                 {View::Spectrum, new SpectrumView(session.jobs())}}),
      session_(session),
      live_(live),
      extraRows_(buttonFor(addAction(tr("Extra Rows"), this, [this] {
        const auto [side, first] = extra_.value_or(std::pair(Side::A, 0));
        chooseSide(side);
        Index index(live_.comparison().pairs[number_.value_or(0)].mainSide().shape().size());
        index.front() = first;
        goTo(index);
      }))) {
  name_->setObjectName("pairName");
  name_->setFont(theme::titleFont(font()));
  measures_->setObjectName("measures");
  extraRows_->defaultAction()->setToolTip(tr("Go to the rows that only one side has"));
  auto* grid = new QGridLayout(heading);
  grid->setContentsMargins(theme::kMargin, 4, theme::kMargin, 2);
  grid->setVerticalSpacing(2);
  const auto addLine = [&](int line, std::initializer_list<QWidget*> parts) {
    auto* row = new QHBoxLayout;
    for (QWidget* part : parts) row->addWidget(part, part == *parts.begin() ? 1 : 0);
    grid->addLayout(row, line, 0);
  };
  addLine(0, {name_, extraRows_, makeSideButtons()});
  addLine(1, {measures_, tools()});
  findButton().setSearchesDifference();
  connect(this, &TabbedPage::viewChanged, this, &PairPage::offerSides);
  display(std::nullopt);
}

QWidget* PairPage::makeSideButtons() {
  auto* buttons = new QWidget;
  auto* row = new QHBoxLayout(buttons);
  row->setContentsMargins({});
  row->setSpacing(0);
  for (int id = 0; const auto& [text, meaning] : {std::pair("A", tr("Show A; V flips between A and B")),
                                                  {"B", tr("Show B; V flips between A and B")},
                                                  {"B − A", tr("Show the difference (Shift+V)")},
                                                  {"All", tr("Show all three (Shift+V)")}}) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setToolTip(meaning);
    button->setCheckable(true);
    button->setFocusPolicy(Qt::TabFocus);
    button->setMinimumWidth(34);
    const auto side = static_cast<Side>(id++);
    sideButtons_[side] = button;
    connect(button, &QToolButton::clicked, this, [this, side] { chooseSide(side); });
    row->addWidget(button);
  }

  const auto flipWith = [this](const QString& title, const QKeySequence& key, Side first, Side second) {
    addAction(title, key, this, [=, this] { sideButtons_.at(side_ == first ? second : first)->click(); });
  };
  flipWith(tr("Flip Between A and B"), Qt::Key_V, Side::A, Side::B);
  flipWith(tr("Flip Between B − A and All"), Qt::SHIFT | Qt::Key_V, Side::Difference, Side::All);
  return buttons;
}

void PairPage::chooseSide(Side wanted) {
  side_ = wanted;
  offerSides();
  if (areUnlike_) return display(number_);
  setSide(wanted);
}

void PairPage::offerSides() {
  const View view = currentView();
  const bool hasBoth = number_ && live_.comparison().pairs[*number_].hasBothSides();
  const bool showsOne = areUnlike_ || (view != View::Histogram && view != View::Values);
  for (const auto& [side, button] : sideButtons_) {
    button->setEnabled(hasBoth && showsOne);
    button->setChecked(side == side_);
  }
  extraRows_->setVisible(extra_.has_value());
}

void PairPage::display(std::optional<int> number) {
  suspend();
  number_ = number;
  areUnlike_ = false;
  extra_.reset();
  name_->setText({});
  measures_->setFacts({});
  try {
    if (number) presentPair(*number);
    if (!number) presentMessage({tr("No pair is selected")});
  } catch (const Error& error) {
    presentMessage({tr("The values cannot be read"), qt(error.what())});
  }
  offerSides();
}

void PairPage::presentPair(int number) {
  const Pair& pair = live_.comparison().pairs[number];
  setTopic(*this, qt(pair.mainSide().label()));
  describe(pair);
  areUnlike_ =
      !pair.hasBothSides() || withoutOnes(pair.side(kA).shape()) != withoutOnes(pair.side(kB).shape());
  extra_ = extraRowsOf(pair);
  const auto subject = [&](TensorPtr tensor, std::string_view part) {
    return session_.subject(std::move(tensor), fmt::format("pair {}/{} {}", live_.revision(), number, part));
  };
  TensorState state{.side = side_, .axes = axesOf(pair)};
  if (!pair.hasBothSides()) state.side = pair.side(kA).tensor ? Side::A : Side::B;
  if (areUnlike_ && state.side <= Side::B) {
    const size_t alone = state.side == Side::A ? kA : kB;
    state.subject = subject(pair.side(alone).open(), alone == kA ? "whole a" : "whole b");
    if (extra_ && extra_->first == state.side) state.firstExtraRow = extra_->second;
  } else if (const auto parts = commonPartsOf(pair)) {
    const auto& [a, b] = *parts;
    state.subject = subject(a, "a");
    state.partner = subject(b, "b");
    state.difference = subject(difference(a, b), "d");
  } else {
    return presentMessage({tr("The shapes have no common part"), tr("Choose A or B to see that side alone")});
  }
  if (const auto importance = live_.comparison().options.importance)
    state.importance = [importance, pair, owners = live_.comparison().checkpoints] {
      return importance->weightsFor(pair);
    };
  if (state.axes.dimensions.size() != state.subject.tensor().shape().size()) state.axes.dimensions.clear();
  tensorOffer().setName({state.partner ? "B − A" : tr("Tensor")});
  findButton().setText(state.partner ? tr("Largest Difference") : tr("Largest Value"));
  present(state);
}

/// Only a side that is shown as it is stored has the axes that its model tells of.
TensorAxes PairPage::axesOf(const Pair& pair) const {
  TensorAxes axes;
  for (const size_t side : {kA, kB}) {
    const auto& [tensor, transforms] = pair.side(side);
    const Document* document = session_.find(live_.sources()[side].document);
    if (!tensor || !transforms.empty() || !document || !document->health) continue;
    const auto id = document->checkpoint->findTensor(tensor->name);
    if (!id || document->checkpoint->tensor(*id).shape != tensor->shape) continue;
    const TensorAxes own = loupe::axesOf(document->health->examination(), *id);
    if (axes.dimensions.empty() && !areUnlike_) axes.dimensions = own.dimensions;
    // Alone, a side has its own tokens. Those of the rows that both have are taken from A.
    const bool isShownAlone = areUnlike_ && side_ == static_cast<Side>(side);
    if (own.tokenizer && (!axes.tokenizer || isShownAlone)) axes.tokenizer = own.tokenizer;
  }
  return axes;
}

void PairPage::describe(const Pair& pair) {
  name_->setText(qt(pair.mainSide().label()));
  QList<TextLine::Fact> facts{
      {{}, pair.isPending() ? tr("not yet measured") : qt(statusText(pair.status()))}};
  if (pair.difference() && pair.difference()->unequal > 0) {
    facts.append({live_.comparison().isRelationKnown() ? tr("change") : tr("error"),
                  qt(rounded(pair.errorFromA(), 4))});
    if (const auto weighted = pair.weightedError())
      facts.append({tr("weighted error"), qt(rounded(*weighted, 4))});
  }
  if (pair.status() == PairStatus::OtherShape)
    facts.append({qt(fmt::format("{} against {}; B − A is of their common part",
                                 bracketed(pair.side(kA).shape()), bracketed(pair.side(kB).shape())))});
  if (!alterationOf(pair).empty()) facts.append({{}, qt(alterationOf(pair))});
  if (!remarksOf(pair).empty()) facts.append({{}, qt(remarksOf(pair)), pair.standsOut()});
  if (pair.difference() && pair.difference()->unequal > 0)
    facts.append({tr("differs in"), qt(plural(pair.difference()->unequal, "value"))});
  if (pair.pairedBy == PairedBy::Values) facts.append({tr("paired by its values")});
  if (!transformTextsOf(pair).empty())
    facts.append({tr("compared after"), qt(joined(transformTextsOf(pair), ", "))});
  if (pair.hasBothSides() && pair.side(kA).label() != pair.side(kB).label())
    facts.append({tr("named in B"), qt(pair.side(kB).label())});
  measures_->setFacts(facts);
}

}  // namespace loupe
