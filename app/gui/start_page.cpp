#include "app/gui/start_page.h"

#include <QToolButton>

#include "app/gui/opener.h"
#include "app/gui/preferences.h"
#include "app/gui/question_grid.h"
#include "app/gui/request.h"
#include "model/reading/remote/address.h"
#include "views/parts/theme/icons.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

constexpr int kGutter = 20;

QLabel* titleLabel(const QString& text) {
  auto* label = new QLabel(text);
  label->setFont(theme::titleFont(label->font()));
  return label;
}

QLabel* hintLabel(const QString& text) {
  auto* label = new QLabel(text);
  label->setForegroundRole(QPalette::PlaceholderText);
  label->setWordWrap(true);
  return label;
}

QHBoxLayout* logoAndName() {
  auto* logo = new QLabel;
  logo->setPixmap(QIcon(":/icons/tensorloupe.png").pixmap(36));
  auto* row = new QHBoxLayout;
  row->setSpacing(theme::kSpacing);
  row->addWidget(logo);
  row->addWidget(titleLabel("Tensorloupe"), 1);
  return row;
}

QToolButton* sideButton(theme::Icon icon, const QString& text, const QString& toolTip) {
  auto* button = new QToolButton;
  button->setIcon(theme::icon(icon));
  button->setText(text);
  button->setToolTip(toolTip);
  button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  button->setAutoRaise(true);
  button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  // The icon is drawn in the middle of its room, which sets the text off from it.
  button->setIconSize({26, 16});
  button->setMinimumHeight(button->fontMetrics().height() + 14);
  return button;
}

}  // namespace

StartPage::StartPage(JobQueue& jobs, Preferences& preferences, Opener& opener)
    : preferences_(preferences), listingRecent_(jobs), listingHub_(jobs), listingOllama_(jobs) {
  filter_->setObjectName("modelFilter");
  setFocusProxy(filter_);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->setSpacing(0);
  row->addWidget(makeSide(opener), 1);
  row->addWidget(makeQuestions(opener), 3);

  connect(filter_, &QLineEdit::textChanged, list_, &ModelList::setFilter);
  connect(filter_, &FilterBox::firstMatchWanted, list_, &ModelList::goToFirst);
  connect(list_, &ModelList::wanted, &opener, &Opener::open);
  connect(&preferences, &Preferences::recentChanged, this, [this] {
    if (isVisible()) listRecent();
  });
}

QWidget* StartPage::makeSide(Opener& opener) {
  auto* side = new QWidget;
  side->setBackgroundRole(QPalette::Base);
  side->setAutoFillBackground(true);
  side->setMinimumWidth(fontMetrics().horizontalAdvance(filter_->placeholderText()) + 3 * kGutter);
  QVBoxLayout* column = flushColumn(side);
  column->setContentsMargins(QMargins() + kGutter);
  column->addLayout(logoAndName());
  column->addSpacing(kGutter);

  using enum theme::Icon;
  const auto add = [&](QToolButton* button, auto* receiver, auto slot) {
    connect(button, &QToolButton::clicked, receiver, slot);
    column->addWidget(button);
    return button;
  };
  add(sideButton(File, tr("Open Files…"), tr("GGUF, safetensors, PyTorch, NumPy or ONNX (Ctrl+O)")), &opener,
      &Opener::chooseFiles);
  add(sideButton(Folder, tr("Open Folder…"), tr("A model, several models, or a training run (Ctrl+Shift+O)")),
      &opener, &Opener::chooseFolder);
  add(sideButton(Address, tr("Open from Hugging Face or a URL…"),
                 tr("Look at a model before you download it (Ctrl+U)")),
      &opener, &Opener::askForAddress);
  add(sideButton(Compare, tr("Compare Two Models…"),
                 tr("See what a conversion, a quantisation or a fine-tune did")),
      &opener, &Opener::chooseTwoToCompare);
  return_ = add(sideButton(Back, tr("Back to the Open Files"), tr("Leave the start page (Esc)")), this,
                &StartPage::returnWanted);
  return_->setShortcut(Qt::Key_Escape);

  column->addSpacing(kGutter);
  column->addWidget(filter_);
  column->addWidget(list_, 1);
  column->addSpacing(theme::kSpacing);
  column->addWidget(hintLabel(tr("Drop a GGUF, safetensors, PyTorch, NumPy or ONNX file anywhere on this "
                                 "window. F1 lists the keyboard shortcuts.")));
  return side;
}

QWidget* StartPage::makeQuestions(Opener& opener) {
  auto* grid = new QuestionGrid;
  connect(grid, &QuestionGrid::wanted, &opener, &Opener::open);
  auto* sheet = new QWidget;
  // In a large window the cards stay together, in the middle.
  sheet->setMaximumSize(grid->sizeHint() * 1.15);
  QVBoxLayout* column = flushColumn(sheet);
  column->addWidget(titleLabel(tr("What do you want to know?")));
  column->addSpacing(2);
  column->addWidget(hintLabel(tr("Choose a question to see it answered for a small built-in sample.")));
  column->addSpacing(theme::kMargin);
  column->addWidget(grid, 1);

  auto* questions = new QWidget;
  auto* middle = new QHBoxLayout(questions);
  middle->setContentsMargins(QMargins() + kGutter);
  middle->addWidget(sheet);
  return questions;
}

void StartPage::refresh(bool canReturn) {
  return_->setVisible(canReturn);
  filter_->clear();
  preferences_.refresh();
  listRecent();
  listingHub_.start(findHubModels, [this](const std::vector<StoredModel>& models) {
    list_->setModels(ModelList::kHub, models);
  });
  listingOllama_.start(findOllamaModels, [this](const std::vector<StoredModel>& models) {
    list_->setModels(ModelList::kOllama, models);
  });
}

void StartPage::listRecent() {
  listingRecent_.start(
      [paths = preferences_.recentPaths()](const Work& /*work*/) {
        std::vector<StoredModel> models(paths.size());
        std::ranges::transform(paths, models.begin(), [](const QString& path) {
          const std::string plain = path.toStdString();
          return isAddress(plain) ? StoredModel{std::string(withoutQuery(plain)), plain}
                                  : describeModel(pathOf(path));
        });
        return models;
      },
      [this](const std::vector<StoredModel>& models) { list_->setModels(ModelList::kRecent, models); });
}

void StartPage::focusFilter() {
  filter_->setFocus(Qt::ShortcutFocusReason);
}

}  // namespace loupe
