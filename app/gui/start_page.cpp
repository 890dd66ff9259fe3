#include "app/gui/start_page.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

#include "views/common/theme.h"

namespace loupe {

StartPage::StartPage(QWidget* parent) : QWidget(parent) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  auto* logo = new QLabel;
  logo->setPixmap(QIcon(":/icons/tensorloupe.png").pixmap(112));
  auto* title = new QLabel("Tensorloupe");
  title->setFont(theme::titleFont(theme::titleFont(font())));

  auto* buttons = new QHBoxLayout;
  buttons->addStretch();
  for (const auto& [text, signal] : {std::pair{tr("Open Files…"), &StartPage::filesWanted},
                                     {tr("Open a Folder…"), &StartPage::folderWanted},
                                     {tr("Try the Sample"), &StartPage::sampleWanted}}) {
    auto* button = new QPushButton(text);
    button->setMinimumSize(button->sizeHint() + QSize(24, 8));
    connect(button, &QPushButton::clicked, this, signal);
    buttons->addWidget(button);
  }
  buttons->addStretch();

  auto* column = new QVBoxLayout(this);
  column->setSpacing(theme::kMargin);
  column->addStretch(2);
  for (QLabel* label :
       {logo, title,
        new QLabel(tr("Drop a GGUF, safetensors or PyTorch checkpoint here, or a model's folder."))}) {
    column->addWidget(label, 0, Qt::AlignHCenter);
  }
  column->addSpacing(theme::kMargin);
  column->addLayout(buttons);
  column->addStretch(3);
}

}  // namespace loupe
