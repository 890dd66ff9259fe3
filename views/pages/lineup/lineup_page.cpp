#include "views/pages/lineup/lineup_page.h"

#include <QAction>
#include <QRegularExpression>
#include <algorithm>
#include <utility>

#include "model/base/text/sizes.h"
#include "model/live/items/qt_text.h"
#include "views/pages/compare/imatrix_choice.h"
#include "views/pages/compare/layer_map.h"
#include "views/pages/compare/run_controls.h"
#include "views/pages/lineup/lineup_table.h"
#include "views/pages/lineup/trade_off_chart.h"
#include "views/parts/export/picture_offer.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

/// Without the words that all of them start or end with: "Q4_K_M" for "model-Q4_K_M.gguf".
QStringList tellingPartsOf(QStringList names) {
  static const QRegularExpression kFirstWord("^[^-./ ]*[-./ ]");
  static const QRegularExpression kLastWord("[-./ ][^-./ ]*$");
  for (const QRegularExpression& word : {kFirstWord, kLastWord}) {
    const auto isShared = [&](const QString& name) {
      const QString found = word.match(name).captured();
      return !found.isEmpty() && found != name && found == word.match(names.front()).captured();
    };
    while (std::ranges::all_of(names, isShared))
      for (QString& name : names)
        name.remove(word.match(name).capturedStart(), word.match(name).capturedLength());
  }
  return names;
}

}  // namespace

LineupPage::LineupPage(Session& session, std::vector<int> documents)
    : session_(session),
      live_(session, std::move(documents)),
      imatrix_(buttonFor(addAction({}, this, &LineupPage::chooseImatrix))),
      resume_(buttonFor(addAction(tr("Resume"), &live_, &LiveLineup::resume))),
      remedy_(buttonFor(addAction({}, this,
                                  [this] {
                                    if (const auto& obstacle = controls_->obstacle()) obstacle->action();
                                  }))),
      controls_(new RunControls(session.jobs(), tr("Run All"), {[this] { return live_.models(); }})),
      table_(new LineupTable(live_)),
      chart_(new TradeOffChart) {
  QVBoxLayout* column = flushColumn(this);
  banner_->addButton(remedy_);
  column->addWidget(banner_);
  column->addLayout(makeControls());
  QWidget* pictures = makePictures();
  column->addWidget(new Divider(table_, pictures, Qt::Vertical, 0.34, "lineup/tableShare"), 1);
  setFocusProxy(table_);
  setParts(*table_, *pictures);
  setTopic(*this, title());

  connect(&live_, &LiveLineup::changed, this, &LineupPage::refresh);
  connect(limit_, &QLineEdit::textChanged, this, &LineupPage::refresh);
  connect(controls_, &RunControls::ran, &live_, &LiveLineup::setProbe);
  connect(controls_, &RunControls::ran, this, &LineupPage::ran);
  connect(controls_, &RunControls::stateChanged, this, &LineupPage::refresh);
  connect(table_, &LineupTable::currentCopyChanged, this, &LineupPage::followCurrent);
  connect(table_, &ListTable::activated, this, [this] { openCurrent({}); });
  connect(chart_, &TileMap::itemClicked, table_, &LineupTable::select);
  connect(history_, &History::wanted, this, [this](const Location& location) {
    const std::vector<int>& all = live_.documents();
    table_->select(std::ranges::find(all, location.document) - all.begin() - 1);
  });
  refresh();
}

LineupPage::~LineupPage() {
  // They use the line-up, which as a member would otherwise go first.
  table_->disconnect(this);
  delete controls_;
  delete mapPages_;
  delete table_;
}

QString LineupPage::nameOf(int document) const {
  const Document* found = session_.find(document);
  return found ? qt(session_.titleOf(*found)) : QString();
}

QString LineupPage::title() const {
  return tr("%1 copies of %2").arg(live_.copyCount()).arg(nameOf(live_.documents().front()));
}

void LineupPage::takeChoicesOf(const LineupPage& other) {
  limit_->setText(other.limit_->text());
  live_.setImatrix(other.imatrixPath());
}

QLayout* LineupPage::makeControls() {
  source_->setObjectName("source");
  source_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  source_->setMinimumContentsLength(22);
  // In a narrow window it gives way, and the buttons keep their words.
  source_->setMinimumWidth(fontMetrics().horizontalAdvance("model.gguf"));
  for (const int id : live_.documents()) source_->addItem(nameOf(id));
  connect(source_, &QComboBox::activated, this, [this](int chosen) {
    std::vector<int> documents = live_.documents();
    std::swap(documents.front(), documents[chosen]);
    if (chosen > 0) emit sourceChosen(documents);
  });
  limit_->setObjectName("sizeLimit");
  limit_->setPlaceholderText(tr("none"));
  limit_->setFixedWidth(fontMetrics().horizontalAdvance("00000.0 MiB"));
  QAction* open = addAction(tr("Open Comparison"), this, [this] { openCurrent({}); });
  open->setToolTip(tr("See the selected copy against the source, tensor by tensor"));

  auto* row = new QHBoxLayout;
  row->setContentsMargins(theme::kMargin, 6, theme::kMargin, 6);
  row->setSpacing(6);
  addCaptioned(row, tr("Size limit"), limit_, tr("The most that the file may take, such as 100 MB or 4 GiB"));
  addCaptioned(row, tr("Source"), source_, tr("The model that the others are compared with"));
  row->addWidget(controls_);
  row->addStretch();
  for (QToolButton* button : {resume_, imatrix_, buttonFor(open)}) row->addWidget(button);
  return row;
}

QWidget* LineupPage::makePictures() {
  std::vector<const LiveComparison*> all(live_.copyCount());
  for (size_t copy = 0; copy < all.size(); ++copy) all[copy] = &live_.comparisonOf(copy);
  for (const LiveComparison* live : all) {
    LayerMap* map = maps_.emplace_back(new LayerMap(*live, *new Legend));
    mapPages_->addWidget(map->makePage());
    map->shareScaleWith(all);
    connect(map, &LayerMap::itemClicked, this, [this, live](int pair) {
      openCurrent({.tensor = live->comparison().pairs[pair].mainSide().label()});
    });
  }
  auto* maps = new QWidget;
  QVBoxLayout* column = flushColumn(maps);
  addControlRow(column)->addWidget(mapTitle_);
  column->addWidget(mapPages_, 1);

  offerPicture(chart_, tr("Size Against Loss"), {{chart_}});
  return new Divider(chart_, maps, Qt::Horizontal, 0.42, "lineup/chartShare");
}

std::optional<int64_t> LineupPage::limit() const {
  return parseLargeBytes(limit_->text().toStdString());
}

void LineupPage::refresh() {
  QStringList names;
  for (const int id : std::span(live_.documents()).subspan(1)) names << nameOf(id);
  const QStringList labels = tellingPartsOf(names);
  // Without a limit the finest copy would win, which tells nothing.
  const bool picks = limit() && hindrance().value.isEmpty();
  const auto best = picks ? live_.ranking().bestWithin(limit().value_or(0)) : std::nullopt;
  table_->display(names, labels, best);
  // Only a new answer moves the selection, so that the user's own choice stays.
  if (std::exchange(best_, best) != best && best) table_->select(*best);
  chart_->display(live_.ranking(), labels, limit());
  for (LayerMap* map : maps_) map->rescale();
  if (const TextLine::Fact obstacle = hindrance(); !obstacle.value.isEmpty())
    banner_->display(obstacle.alarming ? Tone::Doubtful : Tone::Neutral, obstacle.value);
  else if (limit())
    banner_->display(best ? Tone::Sound : Tone::Doubtful, answer(names, best));
  else
    banner_->display(Tone::Neutral, answer(names, best));
  refreshRunState();
  describeImatrixChoice(*imatrix_->defaultAction(), imatrixPath().has_value());
  resume_->setVisible(live_.isAnyCancelled());
}

TextLine::Fact LineupPage::hindrance() const {
  if (const Document* stale = live_.staleDocument())
    return {{}, tr("%1 has changed on disk; F5 reloads it").arg(nameOf(stale->id)), true};
  if (live_.pendingCount() > 0)
    return {{}, tr("Comparing %1 of %2 copies…").arg(live_.pendingCount()).arg(live_.copyCount())};
  if (live_.isAnyCancelled()) return {{}, tr("Cancelled before all the copies were compared")};
  if (!limit() && !limit_->text().trimmed().isEmpty())
    return {{}, tr("A size limit is a number and a unit, such as 100 MB or 4 GiB"), true};
  return {};
}

QString LineupPage::answer(const QStringList& names, std::optional<size_t> best) const {
  const Lineup& ranking = live_.ranking();
  const std::optional<int64_t> bytes = limit();
  if (!bytes) {
    const int64_t sound = std::ranges::count(ranking.entries(), true, &LineupEntry::isSound);
    return tr("%1 of %2 copies kept the model; give a size limit to pick the best")
        .arg(sound)
        .arg(names.size());
  }
  // The limit is given in the unit of the table, whatever was typed.
  const QString within = qt(humanBytes(*bytes));
  if (!best) return tr("No copy that is known to be sound fits within %1").arg(within);
  const int64_t taken = ranking.entries()[*best].bytes;
  // People spend this figure, so rounding it to three digits must not raise it.
  const int64_t spare = *bytes - taken - (*bytes - taken) / 200;
  return tr("Best within %1: %2 (%3, %4 %5), with %6 to spare")
      .arg(within, names[static_cast<int>(*best)], qt(humanBytes(taken)), titleOf(ranking.measure()),
           qt(rounded(ranking.lossOf(*best).value_or(0), 2)), qt(humanBytes(spare)));
}

void LineupPage::refreshRunState() {
  const auto& obstacle = controls_->obstacle();
  remedy_->setVisible(obstacle && obstacle->action);
  if (obstacle) {
    remedy_->defaultAction()->setText(obstacle->actionText);
    return banner_->reasons().setFacts(
        {{{}, obstacle->title, true}, {{}, asSentence(obstacle->detail).replace('\n', ' ')}});
  }
  if (controls_->isRunning()) return banner_->reasons().setText(tr("Running each model in turn…"));
  const auto runs = live_.comparisonOf(table_->currentCopy().value_or(0)).runs();
  if (runs && !runs->reference().hasRun())
    return banner_->reasons().setFacts(
        {{{}, tr("The source did not run"), true}, {{}, qt(runs->reference().agreement.reason)}});
  if (runs && live_.ranking().measure() == Lineup::Measure::Kl)
    return banner_->reasons().setText(tr("They are listed by size, and ranked by their answers to %1. Close "
                                         "ones may swap places on a longer text.")
                                          .arg(qt(plural(std::ssize(runs->probe->ids), "token"))));
  banner_->reasons().setText(
      tr("They are listed by size, and ranked by the error in their weights. Run All ranks "
         "them by their answers."));
}

void LineupPage::followCurrent() {
  const std::optional<size_t> copy = table_->currentCopy();
  if (!copy) return;
  const int document = live_.documents()[*copy + 1];
  maps_[*copy]->takeMeasureOf(*maps_[mapPages_->currentIndex()]);
  mapPages_->setCurrentIndex(static_cast<int>(*copy));
  mapTitle_->setFacts({{{}, nameOf(document)}, {tr("in the same colours for every copy")}});
  chart_->setCurrent(copy);
  history_->visit({document});
}

void LineupPage::openCurrent(const Location& location) {
  if (const auto copy = table_->currentCopy()) emit comparisonWanted(live_.comparisonOf(*copy), location);
}

void LineupPage::chooseImatrix() {
  if (imatrixPath()) return live_.setImatrix(std::nullopt);
  const Document* copy = session_.find(live_.documents().back());
  if (const auto path = askForImatrix(this, copy->chosen.path)) live_.setImatrix(path);
}

void LineupPage::goTo(const Location& location) {
  if (location.tensor || location.view)
    throw Error("a line-up has no tensors or views; compare two of its models");
  live_.setImatrix(location.imatrix);
  if (location.runsModels) controls_->run();
}

void LineupPage::redisplay() {
  refresh();
}

}  // namespace loupe
