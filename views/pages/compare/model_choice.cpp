#include "views/pages/compare/model_choice.h"

#include <QAction>
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

ModelChoice::ModelChoice(Session& session, LiveComparison& live)
    : session_(session),
      live_(live),
      lineUp_(buttonFor(addAction(tr("Line Up All"), this, &ModelChoice::lineUp))) {
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 2, 0, 2);
  for (const size_t side : {kA, kB}) {
    const QString letter = side == kA ? "A" : "B";
    boxes_[side]->setObjectName("model" + letter);
    boxes_[side]->setPlaceholderText(tr("Choose…"));
    boxes_[side]->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    boxes_[side]->setMinimumContentsLength(36);
    auto* part = new QHBoxLayout(parts_[side]);
    part->setContentsMargins({});
    addCaptioned(part, tr("Model in %1").arg(letter), boxes_[side],
                 tr("Which of the folder's models to compare"));
    row->addWidget(parts_[side]);
    connect(boxes_[side], &QComboBox::activated, this, [this, side] { choose(side); });
  }
  lineUp_->defaultAction()->setToolTip(tr("Compare each model in B with A, and rank them"));
  row->addWidget(lineUp_);
  row->addStretch();
  connect(&live, &LiveComparison::paired, this, &ModelChoice::refresh);
  connect(&session, &Session::closed, this, &ModelChoice::refresh);
  refresh();
}

void ModelChoice::refresh() {
  for (const size_t side : {kA, kB}) {
    QComboBox& box = *boxes_[side];
    const LiveComparison::Folder& folder = live_.folders()[side];
    box.clear();
    for (const int id : folder.documents)
      if (const Document* document = session_.find(id))
        box.addItem(qt(printable(Path(document->chosen.path).relativeTo(folder.path).string())), id);
    box.setCurrentIndex(box.findData(live_.sources()[side].document));
    const Document* current = session_.find(live_.sources()[side].document);
    for (const StoredModel& model : folder.unopened)
      box.addItem(QString("%1 (%2)").arg(qt(printable(model.name)), qt(humanBytes(model.bytes.value_or(0)))));
    if (const auto chosen =
            std::ranges::find(folder.unopened, current ? current->chosen.path : "", &StoredModel::path);
        chosen != folder.unopened.end())
      box.setCurrentIndex(static_cast<int>(chosen - folder.unopened.begin()));
    parts_[side]->setHidden(box.count() == 0);
  }
  lineUp_->setVisible(live_.sources()[kA].document != 0 && live_.folders()[kB].documents.size() > 1);
  setHidden(parts_[kA]->isHidden() && parts_[kB]->isHidden());
}

void ModelChoice::lineUp() {
  std::vector<int> documents{live_.sources()[kA].document};
  for (const int id : live_.folders()[kB].documents)
    if (id != documents.front() && session_.find(id)) documents.push_back(id);
  emit lineupWanted(documents);
}

void ModelChoice::choose(size_t side) {
  if (const std::vector<StoredModel>& unopened = live_.folders()[side].unopened; !unopened.empty())
    return live_.choose(side, session_.open(unopened[boxes_[side]->currentIndex()].path));
  const QComboBox& other = *boxes_[1 - side];
  // The namesake in the other folder is nearly always what is meant.
  const int namesake = other.findText(boxes_[side]->currentText());
  const int chosen = boxes_[side]->currentData().toInt();
  if (side == kA && namesake >= 0 && other.itemData(namesake).isValid() && other.itemData(namesake) != chosen)
    live_.choose(kB, other.itemData(namesake).toInt());
  live_.choose(side, chosen);
}

}  // namespace loupe
