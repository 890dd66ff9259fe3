#include "app/gui/lost_type_bar.h"

#include "model/live/items/qt_text.h"
#include "model/live/session/session.h"
#include "model/reading/formats/numpy/lost_types.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {

LostTypeBar::LostTypeBar(Session& session) : session_(session) {
  QHBoxLayout* row = addControlRow(flushColumn(this));
  row->addWidget(new QLabel(tr("NumPy saved some arrays without their dtype. Read them as")));
  for (int size = 1; QComboBox * box : boxes_) {
    box->setObjectName(QString("lostType%1").arg(size));
    explain(box, tr("Type of V%1 arrays").arg(size),
            tr("What to read arrays of %1-bit values as").arg(8 * size));
    for (const DType type : kLostTypes) {
      const DTypeTraits& traits = traitsOf(type);
      if (traits.blockBytes == size)
        box->addItem(isInteger(traits.kind) ? tr("raw %1 bits").arg(8 * size) : qt(std::string(traits.name)),
                     static_cast<int>(type));
    }
    connect(box, &QComboBox::activated, this,
            [this, box] { session_.readLostTypeAs(static_cast<DType>(box->currentData().toInt())); });
    row->addWidget(box);
    ++size;
  }
  row->addStretch();
}

void LostTypeBar::display(const std::vector<int>& documents) {
  std::map<int, DType> typeOfSize;
  for (const int id : documents)
    if (const Document* document = session_.find(id))
      for (const int size : document->lostTypeSizes)
        typeOfSize.emplace(size, document->chosen.lostTypes[size - 1]);
  setVisible(!typeOfSize.empty());
  for (int size = 1; QComboBox * box : boxes_) {
    const auto chosen = typeOfSize.find(size++);
    box->setVisible(chosen != typeOfSize.end());
    if (chosen != typeOfSize.end()) box->setCurrentIndex(box->findData(static_cast<int>(chosen->second)));
  }
}

}  // namespace loupe
