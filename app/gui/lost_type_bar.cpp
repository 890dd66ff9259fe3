#include "app/gui/lost_type_bar.h"

#include "model/formats/numpy/lost_types.h"
#include "model/items/qt_text.h"
#include "model/session/session.h"
#include "views/edit/unsaved_edits.h"
#include "views/widgets/layouts.h"

namespace loupe {

LostTypeBar::LostTypeBar(Session& session) : session_(session) {
  QHBoxLayout* row = addControlRow(flushColumn(this));
  row->addWidget(new QLabel(tr("NumPy kept only the size of some arrays' type. Read them as")));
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
    connect(box, &QComboBox::activated, this, [this, box, size] {
      std::vector<int> affected;
      for (const auto& document : session_.documents())
        if (document->lostTypeSizes.contains(size)) affected.push_back(document->id);
      if (mayDropEdits(this, session_, affected))
        session_.readLostTypeAs(static_cast<DType>(box->currentData().toInt()));
      box->setCurrentIndex(box->findData(static_cast<int>(session_.lostTypes()[size - 1])));
    });
    row->addWidget(box);
    ++size;
  }
  row->addStretch();
}

void LostTypeBar::display(const std::vector<int>& documents) {
  std::set<int> sizes;
  for (const int id : documents)
    if (const Document* document = session_.find(id))
      sizes.insert(document->lostTypeSizes.begin(), document->lostTypeSizes.end());
  setVisible(!sizes.empty());
  for (int size = 1; QComboBox * box : boxes_) {
    box->setVisible(sizes.contains(size));
    box->setCurrentIndex(box->findData(static_cast<int>(session_.lostTypes()[size++ - 1])));
  }
}

}  // namespace loupe
