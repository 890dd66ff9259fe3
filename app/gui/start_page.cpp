#include "app/gui/start_page.h"

#include <QPushButton>

#include "app/gui/opener.h"
#include "app/gui/preferences.h"
#include "app/gui/request.h"
#include "model/reading/remote/address.h"
#include "views/parts/theme/theme.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

constexpr int kGutter = 40;

QLabel* centredLabel(const QString& text) {
  auto* label = new QLabel(text);
  label->setAlignment(Qt::AlignHCenter);
  label->setWordWrap(true);
  return label;
}

}  // namespace

StartPage::StartPage(JobQueue& jobs, Preferences& preferences, Opener& opener)
    : preferences_(preferences), listingRecent_(jobs), listingHub_(jobs), listingOllama_(jobs) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  filter_->setObjectName("modelFilter");
  setFocusProxy(filter_);

  auto* models = new QWidget;
  models->setMaximumWidth(130 * fontMetrics().averageCharWidth());
  QVBoxLayout* column = flushColumn(models);
  column->setContentsMargins(kGutter, kGutter, kGutter, theme::kMargin);
  column->addWidget(filter_);
  column->addWidget(list_, 1);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(makeSide(opener));
  row->addStretch(1);
  row->addWidget(models, 100);
  row->addStretch(1);

  connect(filter_, &QLineEdit::textChanged, list_, &ModelList::setFilter);
  connect(filter_, &FilterBox::firstMatchWanted, list_, &ModelList::goToFirst);
  connect(list_, &ModelList::wanted, &opener, &Opener::open);
  connect(&preferences, &Preferences::recentChanged, this, [this] {
    if (isVisible()) listRecent();
  });
}

QWidget* StartPage::makeSide(Opener& opener) {
  auto* side = new QWidget;
  side->setBackgroundRole(QPalette::Window);
  side->setAutoFillBackground(true);
  side->setFixedWidth(fontMetrics().horizontalAdvance(tr("Back to the Open Files")) * 3 / 2 + 2 * kGutter);
  auto* column = new QVBoxLayout(side);
  column->setContentsMargins(QMargins() + kGutter);
  column->setSpacing(theme::kSpacing);

  QLabel* logo = centredLabel({});
  logo->setPixmap(QIcon(":/icons/tensorloupe.png").pixmap(112));
  QLabel* title = centredLabel("Tensorloupe");
  title->setFont(theme::titleFont(theme::titleFont(font())));
  for (QLabel* label :
       {logo, title, centredLabel(tr("Look inside GGUF, safetensors, PyTorch, NumPy and ONNX files"))})
    column->addWidget(label);
  column->addSpacing(2 * theme::kMargin);

  const auto addButton = [&](const QString& text, const QString& toolTip, auto* receiver, auto slot) {
    auto* button = new QPushButton(text);
    button->setToolTip(toolTip);
    button->setMinimumHeight(button->sizeHint().height() + 10);
    connect(button, &QPushButton::clicked, receiver, slot);
    column->addWidget(button);
    return button;
  };
  addButton(tr("Open Files…"), tr("Checkpoints, shards or indexes (Ctrl+O)"), &opener, &Opener::chooseFiles);
  addButton(tr("Open a Folder…"), tr("A model's folder, or one with several (Ctrl+Shift+O)"), &opener,
            &Opener::chooseFolder);
  addButton(tr("Open an Address…"), tr("Look at a model on the Hub before you download it (Ctrl+U)"), &opener,
            &Opener::askForAddress);
  addButton(tr("Compare Two Files…"), tr("See what a conversion, a quantisation or a fine-tune did"), &opener,
            &Opener::chooseTwoToCompare);
  return_ = addButton(tr("Back to the Open Files"), tr("Leave the start page (Esc)"), this,
                      &StartPage::returnWanted);
  return_->setShortcut(Qt::Key_Escape);
  column->addStretch();
  QLabel* hint = centredLabel(tr("Or drop files or links anywhere on this window. Press F1 for the keys."));
  hint->setForegroundRole(QPalette::PlaceholderText);
  column->addWidget(hint);
  return side;
}

void StartPage::refresh(bool canReturn) {
  return_->setVisible(canReturn);
  filter_->clear();
  preferences_.refresh();
  listRecent();
  listingHub_.start(findHubModels, [this](const std::vector<StoredModel>& models) {
    list_->setModels(ModelList::kHub, models, tr("No models in its cache"));
  });
  listingOllama_.start(findOllamaModels, [this](const std::vector<StoredModel>& models) {
    list_->setModels(ModelList::kOllama, models, tr("No models in its folder"));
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
      [this](const std::vector<StoredModel>& models) {
        list_->setModels(ModelList::kRecent, models, tr("What you open will be listed here"));
      });
}

void StartPage::focusFilter() {
  filter_->setFocus(Qt::ShortcutFocusReason);
}

}  // namespace loupe
