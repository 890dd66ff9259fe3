#include "app/gui/compare_dialog.h"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <utility>

#include "app/gui/request.h"
#include "views/parts/theme/icons.h"
#include "views/parts/theme/theme.h"

namespace loupe {

CompareDialog::CompareDialog(QWidget* parent, const QString& first, QString folder, QString filter)
    : QDialog(parent), folder_(std::move(folder)), filter_(std::move(filter)) {
  setWindowTitle(tr("Compare Two Models"));
  setAttribute(Qt::WA_DeleteOnClose);
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins(QMargins() + 2 * theme::kMargin);
  grid->setSpacing(theme::kSpacing);
  grid->setColumnMinimumWidth(1, 55 * fontMetrics().averageCharWidth());
  QLineEdit* a = addSide(grid, tr("&A, the original"));
  QLineEdit* b = addSide(grid, tr("&B, made from it"));

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  QPushButton* compare = buttons->addButton(tr("Compare"), QDialogButtonBox::AcceptRole);
  grid->addWidget(buttons, grid->rowCount(), 0, 1, -1, Qt::AlignBottom);
  compare->setDefault(true);
  compare->setEnabled(false);
  for (QLineEdit* side : {a, b}) {
    connect(side, &QLineEdit::textChanged, compare,
            [=] { compare->setEnabled(!a->text().isEmpty() && !b->text().isEmpty()); });
  }
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(this, &QDialog::accepted, this,
          [=, this] { emit chosen(withHomeSpeltOut(a->text()), withHomeSpeltOut(b->text())); });
  a->setText(first);
  (first.isEmpty() ? a : b)->setFocus();
}

QLineEdit* CompareDialog::addSide(QGridLayout* grid, const QString& caption) {
  auto* side = new QLineEdit(this);
  side->setPlaceholderText(tr("The path of a file or a folder, or an address"));
  auto* label = new QLabel(caption);
  label->setBuddy(side);
  auto* file = new QPushButton(theme::icon(theme::Icon::File), tr("File…"));
  auto* folder = new QPushButton(theme::icon(theme::Icon::Folder), tr("Folder…"));
  for (QPushButton* button : {file, folder}) button->setAutoDefault(false);
  connect(file, &QPushButton::clicked, this, [this, side] {
    take(QFileDialog::getOpenFileName(this, tr("Choose a Model's File"), folder_, filter_), side);
  });
  connect(folder, &QPushButton::clicked, this, [this, side] {
    take(QFileDialog::getExistingDirectory(this, tr("Choose a Model's Folder"), folder_), side);
  });
  const int row = grid->rowCount();
  for (int column = 0; QWidget * widget : std::initializer_list<QWidget*>{label, side, file, folder})
    grid->addWidget(widget, row, column++);
  return side;
}

void CompareDialog::take(const QString& path, QLineEdit* side) {
  if (path.isEmpty()) return;
  side->setText(path);
  // The other model usually lies nearby.
  folder_ = QFileInfo(path).path();
}

}  // namespace loupe
