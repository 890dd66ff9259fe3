#include "views/findings/adapter_view.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QMenu>
#include <QPushButton>

#include "model/items/qt_text.h"
#include "model/session/live_health.h"
#include "model/session/session.h"
#include "model/tensor/text.h"
#include "views/common/layouts.h"
#include "views/common/search_table.h"
#include "views/common/text_line.h"

namespace loupe {
namespace {

using Status = AdapterFit::Status;

enum Column : uint8_t { kTarget, kRank, kAlpha, kUpdate, kFit };

bool isFault(Status status) {
  return status == Status::WrongShape || status == Status::Unmatched;
}

TableModel::Cell fitCell(const AdapterFit::Match& match) {
  const std::string text =
      concat(wordsFor(match.status), match.baseName.empty() ? "" : ": ",
             match.status == Status::WrongShape ? bracketed(match.baseShape) + " in " : "",
             printable(match.baseName, 200));
  if (isFault(match.status)) return {qt(text), static_cast<int>(Severity::Error)};
  return {qt(text), {}, roles::Emphasis::Faint};
}

QString targetText(const Adapter::Target& target, int column) {
  switch (column) {
    case kTarget: return qt(printable(target.module, 200)).remove("base_model.model.");
    case kRank: return target.rank > 0 ? QString::number(target.rank) : "";
    case kAlpha: return target.alpha ? qt(exactText(*target.alpha)) : "";
    default: return column == kUpdate && !target.shape.empty() ? qt(bracketed(target.shape)) : "";
  }
}

}  // namespace

AdapterView::AdapterView(Session& session, QWidget* parent)
    : FileView(parent),
      session_(session),
      verdict_(new TextLine),
      remark_(new TextLine),
      bases_(new QMenu(this)),
      table_(new SearchTable(session.jobs(),
                             {tr("Target"), tr("Rank"), tr("Alpha"), tr("Update"), tr("In the base")},
                             tr("Search the targets and their fit"))) {
  verdict_->setObjectName("verdict");
  remark_->setObjectName("remark");
  auto* choose = new QPushButton(tr("Choose the Base"));
  choose->setMenu(bases_);
  auto* lines = new QVBoxLayout;
  lines->setSpacing(3);
  lines->addWidget(verdict_);
  lines->addWidget(remark_);
  QVBoxLayout* column = flushColumn(this);
  QHBoxLayout* controls = addControlRow(column);
  controls->addLayout(lines, 1);
  controls->addWidget(choose);
  column->addWidget(table_, 1);

  connect(bases_, &QMenu::aboutToShow, this, &AdapterView::offerBases);
  connect(table_, &SearchTable::itemActivated, this, [this](int item) {
    const auto& adapter = health_->examination()->adapter;
    if (adapter)
      emit tensorWanted({adapter->targets[item].down.value_or(adapter->targets[item].up.value_or(0))});
  });
}

void AdapterView::display(LiveHealth& health, const std::vector<int>& /*tensors*/) {
  suspend();
  health_ = &health;
  following_ = connect(&health, &LiveHealth::fitChanged, this, &AdapterView::list);
  list();
}

void AdapterView::suspend() {
  disconnect(following_);
  table_->setItems({});
  health_ = nullptr;
}

void AdapterView::offerBases() {
  bases_->clear();
  for (const auto& document : session_.documents()) {
    if (!document->health || document->health.get() == health_) continue;
    bases_->addAction(qt(session_.titleOf(*document)).replace("&", "&&"), this,
                      [this, path = document->path] {
                        if (health_) health_->fitTo(path);
                      });
  }
  bases_->addSeparator();
  bases_->addAction(tr("A File…"), this,
                    [this] { fitTo(QFileDialog::getOpenFileName(this, tr("Choose the Base Model"))); });
  bases_->addAction(tr("A Folder…"), this,
                    [this] { fitTo(QFileDialog::getExistingDirectory(this, tr("Choose the Base Model"))); });
}

void AdapterView::fitTo(const QString& path) {
  if (health_ && !path.isEmpty()) health_->fitTo(QFile::encodeName(path).toStdString());
}

void AdapterView::list() {
  const std::shared_ptr<const Examination>& model = health_->examination();
  const std::optional<Adapter>& found = model->adapter;
  if (!found) return;
  const std::shared_ptr<const Adapter> adapter(model, &*found);
  describeFit();
  const auto fit = std::make_shared<const AdapterFit>(health_->fit().value_or(AdapterFit()));
  const auto cellAt = [=](int item, int column) {
    return column == kFit && !fit->matches.empty()
               ? fitCell(fit->matches[item])
               : TableModel::Cell{targetText(adapter->targets[item], column)};
  };
  table_->setItems({.count = std::ssize(adapter->targets),
                    .noun = "target",
                    .cellAt = cellAt,
                    .textsAt =
                        [=](int item) {
                          return std::vector{adapter->targets[item].module,
                                             cellAt(item, kFit).text.toStdString()};
                        },
                    .areNumbered = false});
}

void AdapterView::describeFit() {
  const auto& fit = health_->fit();
  remark_->setHint(health_->basePath().empty() ? tr("Only its headers are read")
                                               : qt(printable(health_->basePath())));
  if (!health_->fitError().isEmpty())
    return verdict_->setFacts(
        {{tr("The base cannot be opened:"), health_->fitError().section('\n', 0, 0), true}});
  if (!fit)
    return verdict_->setText(health_->basePath().empty()
                                 ? tr("Choose a base model to see whether this adapter fits it")
                                 : tr("Reading the base…"));
  verdict_->setFacts(
      {{{}, qt(fit->headline()), std::ranges::any_of(fit->matches, isFault, &AdapterFit::Match::status)}});
  // A finding with no tensor says why targets could not be looked for.
  for (const Finding& finding : fit->findings) {
    if (!finding.tensor) remark_->setText(asSentence(qt(finding.message)));
  }
}

}  // namespace loupe
