#include "views/compare/pair_page.h"

#include "model/compare/measuring.h"
#include "model/decode/derived_tensors.h"
#include "model/items/qt_text.h"
#include "model/tensor/error.h"
#include "model/tensor/text.h"
#include "views/export/offers.h"
#include "views/export/picture_offer.h"
#include "views/histogram/histogram_view.h"
#include "views/slice/slice_view.h"
#include "views/tensor/find_button.h"
#include "views/values/values_view.h"
#include "views/widgets/layouts.h"

namespace loupe {
namespace {

/// A over B, beside the difference.
class PairHistograms final : public TensorView {
public:
  explicit PairHistograms(JobQueue& jobs)
      : sides_(new HistogramView(jobs)), difference_(new HistogramView(jobs)) {
    sides_->setCaption(tr("A, with B in orange"), tr("A and B"));
    difference_->setCaption("B − A", "B − A");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->addWidget(sides_, 1);
    row->addWidget(difference_, 1);
    offerPicture(this, tr("Histograms"), {sides_->captionAndChart(), difference_->captionAndChart()});
  }

  void display(const TensorState& state) override {
    sides_->display(state);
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

}  // namespace

PairPage::PairPage(Session& session) : PairPage(session, new QWidget) {}

PairPage::PairPage(Session& session, QWidget* heading)
    : ValuePage(session.jobs(), heading,
                {{View::Slice, new SliceView(session.jobs(), SliceView::Panes::PairAndDifference)},
                 {View::Histogram, new PairHistograms(session.jobs())},
                 {View::Values, new ValuesView(session.jobs())}}),
      session_(session) {
  measures_->setObjectName("measures");
  addControlRow(flushColumn(heading))->addWidget(measures_);
  findButton().setSearchesDifference();
  putPlaneBesideTabs();
  tensorOffer().setName({"B − A"});
}

void PairPage::display(const LiveComparison& live, std::optional<int> number) {
  suspend();
  measures_->setFacts({});
  if (!number) return presentMessage({tr("No pair is selected")});
  const Pair& pair = live.comparison().pairs[*number];
  describe(pair);
  setTopic(*this, qt(pair.mainSide().label()));
  if (!pair.hasBothSides())
    return presentMessage({tr("No partner"), tr("To give it one, select both rows and choose Pair by Hand")});
  try {
    const auto [a, b] = openSides(pair);
    if (a->shape() != b->shape()) {
      return presentMessage({tr("The shapes differ"),
                             qt(fmt::format("{} against {}", bracketed(a->shape()), bracketed(b->shape())))});
    }
    const auto subject = [&](TensorPtr tensor, const char* part) {
      return session_.subject(std::move(tensor), fmt::format("pair {}/{}{}", live.revision(), *number, part));
    };
    present({.subject = subject(a, "a"),
             .partner = subject(b, "b"),
             .difference = subject(difference(a, b), "d")});
  } catch (const Error& error) {
    presentMessage({tr("The values cannot be read"), qt(error.what())});
  }
}

void PairPage::describe(const Pair& pair) {
  QList<TextLine::Fact> facts{{{}, qt(pair.mainSide().label())},
                              {{}, pair.pending ? tr("not yet measured") : qt(statusText(pair.status))}};
  if (pair.difference && pair.difference->unequal > 0) {
    facts.append({{tr("relative RMSE"), qt(rounded(pair.difference->relativeRmse(), 4))},
                  {tr("unequal"), qt(plural(pair.difference->unequal, "value"))}});
  }
  if (pair.pairedBy == PairedBy::Values) facts.append({tr("inferred from the values")});
  if (!pair.transformTexts().empty()) facts.append({tr("after"), qt(joined(pair.transformTexts(), ", "))});
  if (!pair.remarks().empty()) facts.append({{}, qt(pair.remarks()), !pair.suspicion.empty()});
  measures_->setFacts(facts);
}

}  // namespace loupe
