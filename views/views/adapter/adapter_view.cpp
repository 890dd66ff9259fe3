#include "views/views/adapter/adapter_view.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QMenu>
#include <QPushButton>
#include <numeric>

#include "model/answers/health/checks.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/live/session/session.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"
#include "views/parts/widgets/search_table.h"
#include "views/views/adapter/block_map.h"
#include "views/views/adapter/update_map.h"

namespace loupe {
namespace {

using Status = AdapterFit::Status;

enum Column : uint8_t { kTarget, kFit, kMerge, kSize, kFactor, kLeftover, kRank, kAlpha, kUpdate };

constexpr std::array kMergeColumns{kMerge, kFactor, kLeftover};

bool isFault(Status status) {
  return status == Status::WrongShape || status == Status::Unmatched;
}

QString verdictOn(const AdapterFit& fit) {
  const auto count = [&](Status status) {
    return std::ranges::count(fit.matches, status, &AdapterFit::Match::status);
  };
  if (fit.wrongWholeTensors > 0 || fit.isForOtherClass || !fit.unsavedModule.empty())
    return AdapterView::tr("It does not fit: ");
  if (count(Status::Fits) > 0 && count(Status::Fits) + count(Status::OtherPart) == std::ssize(fit.matches))
    return AdapterView::tr("It fits: ");
  if (count(Status::WrongShape) + count(Status::Unmatched) == 0) return {};
  return count(Status::WrongShape) == 0 && isIncomplete(*fit.base->stored())
             ? AdapterView::tr("A part of the base is missing: ")
             : AdapterView::tr("It does not fit: ");
}

TableModel::Cell fitCell(const Adapter::Target& target, const AdapterFit::Match& match) {
  const std::string text = fmt::format("{}{}{}", wordsFor(match.status), match.baseName.empty() ? "" : ": ",
                                       printable(match.baseName, 200));
  if (match.status == Status::WrongShape) {
    const std::string shapes = fmt::format("{}, not {}", bracketed(match.baseShape), bracketed(target.shape));
    return {.text = qt(shapes), .severity = static_cast<int>(Severity::Error), .whole = [=] {
              return qt(fmt::format("{} is {}", text, shapes));
            }};
  }
  if (isFault(match.status)) return {qt(text), static_cast<int>(Severity::Error)};
  return {
      qt(match.status == Status::Fits ? wordsFor(match.status) : text), {}, roles::Emphasis::Faint, [text] {
        return qt(text);
      }};
}

/// For each target, whether it misfits or is wrongly merged.
std::vector<bool> faultsOf(size_t targets, const AdapterFit& fit, const MergeReport* merge) {
  std::vector<bool> faults(targets);
  for (size_t i = 0; i < fit.matches.size() && i < targets; ++i)
    faults[i] = isFault(fit.matches[i].status) || (merge != nullptr && merge->targets[i].isWrong());
  return faults;
}

TableModel::Cell numberCell(const QString& text, std::optional<double> number) {
  return {.text = text, .whole = [number] { return number ? qt(exactText(*number)) : QString(); }};
}

/// With a base, the column holds shares, and a plain size among them would be misread.
TableModel::Cell sizeCell(const UpdateSize& size, bool hasBase) {
  const std::optional<double> share = size.relative();
  if (!share) return hasBase ? TableModel::Cell() : numberCell(updateSizeText(size), size.update);
  return {.text = updateSizeText(size),
          .whole = [percent = 100 * *share] { return qt(exactText(percent)) + '%'; }};
}

TableModel::Cell mergeCell(const TargetMerge& merge, int column) {
  if (column == kFactor)
    return numberCell(merge.appliedFactor ? qt(rounded(*merge.appliedFactor, 3)) : "", merge.appliedFactor);
  if (column == kLeftover)
    return numberCell(merge.leftover ? qt(rounded(*merge.leftover, 3)) : "", merge.leftover);
  if (merge.verdict == MergeVerdict::Correct && !merge.differsOtherwise)
    return {qt(merge.text()), {}, roles::Emphasis::Faint};
  if (merge.verdict != MergeVerdict::Unclear) return {qt(merge.text()), static_cast<int>(Severity::Error)};
  // The reason would push the numbers out of sight.
  return {.text = qt(merge.text(false)),
          .severity = static_cast<int>(Severity::Warning),
          .whole = [text = merge.text()] { return qt(text); }};
}

QString targetText(const Adapter::Target& target, int column) {
  switch (column) {
    case kTarget:
      if (target.kind == Adapter::Kind::BiasDifference) return qt(printable(target.weightName(), 200));
      return qt(printable(target.module, 200)).remove("base_model.model.");
    case kRank: return target.rank > 0 ? QString::number(target.rank) : "";
    case kAlpha: return target.alpha ? qt(exactText(*target.alpha)) : "";
    default: return column == kUpdate && !target.shape.empty() ? qt(bracketed(target.shape)) : "";
  }
}

}  // namespace

AdapterView::AdapterView(Session& session)
    : session_(session),
      layerMap_(new UpdateMap),
      blockMap_(new BlockMap),
      legend_(new Legend),
      useNamedBase_(new QPushButton),
      table_(new SearchTable(session.jobs(), tr("Targets"),
                             {tr("Target"), tr("In the base"), tr("In the merged model"),
                              tr("RMS\nOf the update; with a base, as a share of its weight's"),
                              tr("Factor\nHow many times the merge added the update"),
                              tr("Left over\nWhat the factor does not explain, as a share of the update"),
                              tr("Rank"), tr("Alpha"), tr("Update")},
                             tr("Search the targets and their fit"))),
      searching_(session.jobs()) {
  verdict_->setObjectName("verdict");
  remark_->setObjectName("remark");
  mergeVerdict_->setObjectName("mergeVerdict");
  connect(&session, &Session::loaded, this, [this] {
    if (health_ && health_->basePath().empty()) lookForTheBase();
  });
  QVBoxLayout* column = flushColumn(this);
  const auto addChoice = [&](TextLine* verdict, TextLine* remark, const QString& title,
                             const Choose& choose) {
    auto* lines = new QVBoxLayout;
    lines->setSpacing(3);
    QFont bold = font();
    bold.setBold(true);
    verdict->setFont(bold);
    lines->addWidget(verdict);
    lines->addWidget(remark);
    QHBoxLayout* row = addControlRow(column);
    row->addLayout(lines, 1);
    row->addWidget(makeChooser(title, choose));
    return row;
  };
  addChoice(verdict_, remark_, tr("Choose the Base"), [this](const std::string& path) {
    health_->fitTo(path);
  })->insertWidget(1, useNamedBase_);
  useNamedBase_->setObjectName("useNamedBase");
  connect(useNamedBase_, &QPushButton::clicked, this, [this] {
    if (const auto& base = health_->examination()->namedBase) health_->fitTo(base->path);
  });
  addChoice(mergeVerdict_, mergeRemark_, tr("Check a Merge"),
            [this](const std::string& path) { health_->updates().checkMergeIn(path); });

  strongest_->setObjectName("strongest");
  auto* maps = new QWidget;
  maps->setAccessibleName(layerMap_->accessibleName());
  QVBoxLayout* mapColumn = flushColumn(maps);
  addControlRow(mapColumn)->addWidget(strongest_);
  mapColumn->addWidget(layerMap_, 1);
  mapColumn->addWidget(blockMap_, 1);
  column->addWidget(new Divider(mapOverLegend(maps, legend_), table_, Qt::Vertical, 0.65, "adapter/mapShare"),
                    1);

  const auto open = [this](int item) {
    const auto& adapter = health_->examination()->adapter;
    if (!adapter) return;
    const Adapter::Target& target = adapter->targets[item];
    emit locationWanted({.tensorId = target.update.value_or(target.anyFactor())});
  };
  connect(layerMap_, &TileMap::itemClicked, this, open);
  connect(blockMap_, &TileMap::itemClicked, this, open);
  connect(table_, &SearchTable::itemActivated, this, [this, open](int row) { open(order_[row]); });
}

void AdapterView::display(LiveHealth& health, const TensorIds& /*tensors*/) {
  suspend();
  health_ = &health;
  following_ = connect(&health.updates(), &LiveUpdates::changed, this, &AdapterView::list);
  health.updates().measureSizes();
  list();
  if (health.basePath().empty()) lookForTheBase();
}

void AdapterView::suspend() {
  disconnect(following_);
  searching_.abandon();
  layerMap_->clear();
  blockMap_->clear();
  table_->setItems({});
  health_ = nullptr;
}

QPushButton* AdapterView::makeChooser(const QString& title, const Choose& choose) {
  auto* button = new QPushButton(title);
  button->setToolTip(tr("Choose an open model, a file or a folder"));
  auto* menu = new QMenu(button);
  button->setMenu(menu);
  const auto take = [this, choose](const std::string& path) {
    if (health_ && !path.empty()) choose(path);
  };
  connect(menu, &QMenu::aboutToShow, this, [this, menu, title, take] {
    menu->clear();
    for (const auto& document : session_.documents()) {
      if (!document->health || document->health.get() == health_) continue;
      if (health_->basePath() == document->chosen.path || health_->basePath() == document->checkpoint->path)
        continue;
      menu->addAction(withoutMnemonic(qt(session_.titleOf(*document))), this,
                      [take, path = document->chosen.path] { take(path); });
    }
    menu->addSeparator();
    menu->addAction(tr("A File…"), this,
                    [=, this] { take(QFileDialog::getOpenFileName(this, title).toStdString()); });
    menu->addAction(tr("A Folder…"), this,
                    [=, this] { take(QFileDialog::getExistingDirectory(this, title).toStdString()); });
  });
  return button;
}

/// The open model that most targets fit, if there is just one: a merged model fits as well as the base.
void AdapterView::lookForTheBase() {
  std::vector<ModelPtr> models;
  for (const auto& document : session_.documents())
    if (document->checkpoint && document->health.get() != health_) models.push_back(document->model);
  searching_.start(
      [adapter = health_->examination(), models](const Work& work) {
        std::multimap<int64_t, std::string, std::greater<>> byFitting;
        for (const auto& model : models) {
          const AdapterFit fit = fitAdapter(*adapter, model, work);
          const int64_t fitting = std::ranges::count(fit.matches, Status::Fits, &AdapterFit::Match::status);
          const int64_t elsewhere =
              std::ranges::count(fit.matches, Status::OtherPart, &AdapterFit::Match::status);
          if (fit.misfit.empty() && 2 * fitting > std::ssize(fit.matches) - elsewhere)
            byFitting.emplace(fitting, model->stored()->path);
        }
        return !byFitting.empty() && byFitting.count(byFitting.begin()->first) == 1
                   ? byFitting.begin()->second
                   : "";
      },
      [this](const std::string& path) {
        if (!path.empty() && health_->basePath().empty()) health_->fitTo(path);
      });
}

void AdapterView::list() {
  const std::shared_ptr<const Examination>& model = health_->examination();
  const std::optional<Adapter>& found = model->adapter;
  if (!found) return;
  const std::shared_ptr<const Adapter> adapter(model, &*found);
  describeFit();
  offerNamedBase();
  if (const QString& error = health_->updates().sizesError(); !error.isEmpty())
    remark_->setFacts({{tr("The updates were not measured:"), error, true}});
  const auto fit = std::make_shared<const AdapterFit>(health_->fit().value_or(AdapterFit()));
  const auto sizes = health_->updates().sizes();
  const auto merge = health_->updates().merge();
  describeMerge();
  std::vector<bool> faults = faultsOf(adapter->targets.size(), *fit, merge.get());
  order_.resize(faults.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_partition(order_, [&](int target) -> bool { return faults[target]; });
  drawMap(*adapter, std::move(faults));
  const auto cellAt = [=, order = order_](int row, int column) -> TableModel::Cell {
    const int item = order[row];
    if (column == kSize && sizes) return sizeCell((*sizes)[item], !fit->matches.empty());
    if (column == kFit && !fit->matches.empty()) return fitCell(adapter->targets[item], fit->matches[item]);
    if (std::ranges::count(kMergeColumns, column) > 0 && merge)
      return mergeCell(merge->targets[item], column);
    return {targetText(adapter->targets[item], column)};
  };
  ListTable& rows = table_->table();
  for (const int column : kMergeColumns) rows.setColumnHidden(column, !merge);
  for (const int column : {kRank, kAlpha}) rows.setColumnHidden(column, merge != nullptr);
  rows.setColumnHidden(kUpdate, !fit->matches.empty());
  // With a merge, its verdict says it if a target does not fit.
  rows.setColumnHidden(kFit, merge != nullptr || fit->matches.empty());
  table_->setItems({.count = std::ssize(adapter->targets),
                    .noun = "target",
                    .cellAt = cellAt,
                    .textsAt =
                        [=](int row) {
                          return std::vector{cellAt(row, kTarget).text.toStdString(),
                                             cellAt(row, kFit).wholeText().toStdString(),
                                             cellAt(row, kMerge).wholeText().toStdString()};
                        },
                    .areNumbered = false});
  // Such names are long, and differ mostly at their ends.
  if (adapter->base && !merge) rows.setColumnWidth(kTarget, width() * 11 / 20);
}

void AdapterView::drawMap(const Adapter& adapter, std::vector<bool> faults) {
  const auto colours =
      std::make_shared<const UpdateColours>(adapter, health_->updates().sizes(), std::move(faults));
  colours->explainIn(*legend_);
  layerMap_->setHidden(adapter.base.has_value());
  blockMap_->setVisible(adapter.base.has_value());
  strongest_->setVisible(adapter.base.has_value());
  if (!adapter.base) return layerMap_->display(adapter, colours);
  blockMap_->display(health_->examination()->blocks, colours);
  strongest_->setText(blockMap_->strongestText());
}

void AdapterView::describeMerge() {
  const LiveUpdates& updates = health_->updates();
  mergeRemark_->setHint(updates.mergedPath().empty()
                            ? tr("It should be the base plus each update, once")
                            : tr("The factor should be 1 in %1").arg(qt(printable(updates.mergedPath()))));
  if (!updates.mergeError().isEmpty())
    return mergeVerdict_->setFacts(
        {{tr("The merge was not checked:"), updates.mergeError().section('\n', 0, 0), true}});
  if (const auto& merge = updates.merge()) {
    const auto unclear = std::ranges::find(merge->targets, MergeVerdict::Unclear, &TargetMerge::verdict);
    if (unclear != merge->targets.end())
      mergeRemark_->setText(tr("First reason: %1").arg(qt(unclear->obstacle)));
    if (const std::string advice = merge->advice(); !advice.empty()) mergeRemark_->setText(qt(advice));
    const bool isAlarming =
        !merge->isCorrect() || merge->survival().value_or(MergeReport::Survival()).isPoor();
    return mergeVerdict_->setFacts({{{}, asSentence(qt(merge->headline(false))), isAlarming}});
  }
  mergeVerdict_->setText(updates.mergedPath().empty()
                             ? tr("Choose a merged model to see whether it holds this adapter")
                         : health_->fit() ? tr("Checking the merge…")
                                          : tr("The merge needs a base to be checked against"));
}

void AdapterView::offerNamedBase() {
  const NamedBase base = health_->examination()->namedBase.value_or(NamedBase());
  const auto& fit = health_->fit();
  const bool isInUse = fit ? fit->isToNamedBase : health_->basePath() == base.path;
  useNamedBase_->setVisible(!base.path.empty() && !isInUse);
  const QString name = qt(base.name).section('/', -1, -1, QString::SectionSkipEmpty);
  useNamedBase_->setText(
      tr("Use %1").arg(withoutMnemonic(fontMetrics().elidedText(name, Qt::ElideMiddle, 240))));
  useNamedBase_->setToolTip(tr("adapter_config.json names this base, and it is on this computer"));
  if (!base.name.empty() && health_->basePath().empty())
    remark_->setHint(tr("Its settings name %1").arg(qt(base.name)));
}

void AdapterView::describeFit() {
  const auto& fit = health_->fit();
  remark_->setHint(health_->basePath().empty()
                       ? tr("With a base, each update's size is a share of the weight that it changes")
                       : qt(printable(health_->basePath())));
  if (!health_->fitError().isEmpty())
    return verdict_->setFacts(
        {{tr("The base cannot be opened:"), health_->fitError().section('\n', 0, 0), true}});
  if (!fit)
    return verdict_->setText(health_->basePath().empty()
                                 ? tr("Choose a base model to see whether this adapter fits it")
                                 : tr("Reading the base…"));
  verdict_->setFacts({{{}, verdictOn(*fit) + qt(fit->headline()), fit->hasMisfits()}});
  // A finding with no tensor says why targets could not be looked for.
  for (const Finding& finding : fit->findings)
    if (!finding.tensor && fit->misfit.empty()) remark_->setText(asSentence(qt(finding.message)));
}

}  // namespace loupe
