#include "views/pages/file/file_page.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QTabBar>

#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "model/live/session/live_health.h"
#include "model/live/session/session.h"
#include "model/meaning/tokenizer/tokenizer.h"
#include "views/pages/file/overview.h"
#include "views/parts/widgets/layouts.h"
#include "views/parts/widgets/list_table.h"
#include "views/parts/widgets/search_table.h"
#include "views/views/adapter/adapter_view.h"
#include "views/views/findings/findings_view.h"
#include "views/views/metadata/tokenizer_view.h"
#include "views/views/prompt/prompt_view.h"
#include "views/views/shapes/shapes_view.h"
#include "views/views/timing/timing_view.h"

namespace loupe {

FilePage::FilePage(Session& session)
    : TabbedPage({View::Overview, View::Findings, View::Metadata, View::Shapes, View::Timing, View::Tokenizer,
                  View::Adapter, View::Prompt}),
      tokenizer_(new TokenizerView(session.jobs())),
      views_{{View::Overview, new Overview(session)},
             {View::Findings, new FindingsView},
             {View::Shapes, new ShapesView},
             {View::Tokenizer, tokenizer_},
             {View::Adapter, new AdapterView(session)},
             {View::Prompt, new ModelPromptView(session.jobs())}},
      metadata_(new SearchTable(session.jobs(), tr("Metadata"), {tr("Key"), tr("Type"), tr("Value")},
                                tr("Search the keys and values"))),
      timing_(new TimingView(session.jobs())) {
  identity_->setObjectName("identity");
  for (const auto& [name, view] : views_) {
    stack_->addWidget(view);
    connect(view, &FileView::locationWanted, this, &FilePage::followLink);
    connect(view, &FileView::editWanted, this, &FilePage::editWanted);
    connect(view, &FileView::fixWanted, this, &FilePage::fixWanted);
  }
  offerKeyEdits();
  stack_->addWidget(metadata_);
  stack_->addWidget(timing_);
  offerView(View::Tokenizer, false);
  offerView(View::Adapter, false);
  offerView(View::Prompt, false);
  QVBoxLayout* column = flushColumn(this);
  column->addLayout(headingColumn({title_, identity_, path_}));
  column->addWidget(tabs());
  column->addWidget(pane_, 1);

  connect(this, &TabbedPage::viewChanged, this, &FilePage::refresh);
  connect(timing_, &TimingView::tensorActivated, this,
          [this](TensorId tensor) { emit locationWanted({.tensorId = tensor}); });
  connect(metadata_, &SearchTable::itemActivated, this,
          [this](int key) { emit locationWanted({.keyNumber = key}); });
}

void FilePage::offerKeyEdits() {
  auto* add = new QPushButton(tr("Add a Key…"));
  add->setToolTip(tr("Add a key to the metadata or the settings"));
  connect(add, &QPushButton::clicked, this, [this] { emit editWanted({}); });
  metadata_->addControl(add);
  const auto offer = [this](const QString& text, Qt::Key shortcut,
                            const std::function<void(const std::string&)>& run) {
    metadata_->table()
        .addAction(text, shortcut, this,
                   [this, run] {
                     if (const auto key = metadata_->currentItem()) run(health_->model()->keys()[*key].key);
                   })
        ->setShortcutContext(Qt::WidgetShortcut);
  };
  offer(tr("&Edit Value…"), Qt::Key_F2, [this](const std::string& key) { emit editWanted({.key = key}); });
  offer(tr("&Delete Key…"), Qt::Key_Delete,
        [this](const std::string& key) { emit fixWanted({{Edit::Kind::Delete, globFor(key)}}); });
}

void FilePage::display(const QString& title, std::shared_ptr<LiveHealth> health, TensorIds tensors) {
  suspend();
  health_ = std::move(health);
  tensors_ = std::move(tensors);
  title_->setText(title);
  path_->setHint(qt(printable(health_->checkpoint()->path)));
  connect(health_.get(), &LiveHealth::examined, this, &FilePage::showExamination);
  connect(health_.get(), &LiveHealth::changed, this, &FilePage::followHealth);
  showExamination();
  followHealth();
}

void FilePage::suspend() {
  suspendViews();
  if (health_) health_->disconnect(this);
  health_.reset();
}

void FilePage::suspendViews() {
  if (frontView_) std::exchange(frontView_, nullptr)->suspend();
  timing_->suspend();
  metadata_->setItems({});
}

void FilePage::showExamination() {
  const Checkpoint& checkpoint = *health_->checkpoint();
  const Examination* model = health_->examination().get();
  const bool isWhole = tensors_.size() == checkpoint.tensors.size();
  identity_->setText(
      qt(model != nullptr && isWhole ? model->identity : checkpoint.totalsOf(tensors_).text()));
  if (model) {
    offerView(View::Tokenizer, model->tokenizer.has_value());
    offerView(View::Prompt, model->tokenizer.has_value());
    offerView(View::Adapter, model->adapter.has_value());
    // A whole model with leftover factors is no adapter to its user.
    if (model->adapter && !model->embedding && !model->diffusion &&
        introduced_.insert(checkpoint.path).second && currentView() == View::Overview)
      showView(View::Adapter);
  }
  refresh();
}

void FilePage::followHealth() {
  const int64_t count = std::ssize(health_->findings());
  tabs()->setTabText(tabOf(View::Findings),
                     titleOf(View::Findings) + qt(count > 0 ? fmt::format(" ({})", groupDigits(count)) : ""));
  if (frontView_) frontView_->follow();
}

void FilePage::refresh() {
  if (!health_) return;
  suspendViews();
  pane_->showContent();
  if (currentView() == View::Metadata) return listMetadata();
  if (currentView() == View::Timing) {
    stack_->setCurrentWidget(timing_);
    return timing_->display(health_->checkpoint(), tensors_);
  }
  if (!health_->examinationError().isEmpty())
    return pane_->showMessage({tr("The model cannot be examined"), health_->examinationError()});
  if (!health_->examination()) return pane_->showWaiting(tr("Examining the shapes…"));
  if (currentView() == View::Shapes && tensors_.empty()) return pane_->showMessage({tr("No tensors")});
  frontView_ = views_.at(currentView());
  stack_->setCurrentWidget(frontView_);
  frontView_->display(*health_, tensors_);
}

void FilePage::followLink(const Location& location) {
  if (location.token) return showToken(*location.token);
  emit locationWanted(location);
}

void FilePage::showToken(int64_t token) {
  showView(View::Tokenizer);
  tokenizer_->goTo(token);
}

void FilePage::listMetadata() {
  const ModelPtr& model = health_->model();
  if (model->keys().empty())
    return pane_->showMessage({tr("No metadata"), tr("This file holds only tensors")});
  const auto textsAt = [model](int key, size_t longest = 200) {
    const MetadataEntry& entry = model->keys()[key];
    return std::vector{printable(entry.key, longest), printable(entry.type, longest),
                       explainedText(*model->stored(), entry.key, entry.value, longest)};
  };
  stack_->setCurrentWidget(metadata_);
  metadata_->setItems({.count = std::ssize(model->keys()),
                       .noun = "key",
                       .cellAt =
                           [=](int key, int column) {
                             const auto& edited = model->stored()->edited;
                             const bool isEdited = edited && edited->keys.contains(model->keys()[key].key);
                             return TableModel::Cell{
                                 .text = qt(textsAt(key)[column]),
                                 .emphasis = isEdited ? roles::Emphasis::Edited : roles::Emphasis::Normal,
                                 .whole = [=] { return qt(textsAt(key, kLongestWholeText)[column]); }};
                           },
                       .textsAt = textsAt,
                       .areNumbered = false});
}

}  // namespace loupe
