#include "views/views/edit/save_dialog.h"

#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>
#include <QPushButton>
#include <algorithm>
#include "model/base/io/system.h"
#include "model/base/text/text.h"
#include "model/live/items/qt_text.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

enum Shards : uint8_t { kAsTheyAre, kJoined, kSplit };

QWidget* sideBySide(QWidget* first, QWidget* second) {
  auto* both = new QWidget;
  auto* row = new QHBoxLayout(both);
  row->setContentsMargins({});
  row->addWidget(first, 1);
  row->addWidget(second);
  both->setFocusProxy(first);
  return both;
}

std::vector<std::string> linesOfNewFiles(const SavePlan& plan) {
  constexpr size_t kMostFiles = 200;
  std::vector<std::string> lines;
  lines.reserve(plan.files.size());
  for (const PlannedFile& file : plan.files)
    lines.push_back(fmt::format("    {}, {}", printable(file.name), humanBytes(file.bytes())));
  std::ranges::sort(lines);
  if (lines.size() > kMostFiles) {
    lines.resize(kMostFiles);
    lines.emplace_back("    …");
  }
  lines.insert(lines.begin(),
               fmt::format("This writes {} with {} in {}:", plural(std::ssize(plan.files), "file"),
                           plural(std::ssize(plan.edited.model->stored()->tensors), "tensor"),
                           printable(plan.folder.tidied().string())));
  return lines;
}

/// What will be lost comes first, and whole, so that nobody has to scroll to learn of it.
std::vector<std::string> linesOfPlan(const SavePlan& plan) {
  std::vector<std::string> lines;
  const auto addOlder = [&](std::string_view verb, const std::vector<Path>& paths) {
    std::vector<std::string> names(paths.size());
    std::ranges::transform(paths, names.begin(), [&](const Path& path) {
      return printable(path.relativeTo(plan.folder.tidied()).string());
    });
    if (!names.empty()) lines.push_back(fmt::format("This {} {}.", verb, listed(names, names.size())));
  };
  addOlder("removes", plan.removed());
  addOlder("replaces", plan.replaced());
  std::ranges::move(linesOfNewFiles(plan), std::back_inserter(lines));
  for (const std::string& remark : plan.remarks) lines.push_back(fmt::format("Note: {}.", remark));
  return lines;
}

}  // namespace

SaveDialog::SaveDialog(QWidget* parent, JobQueue& jobs, std::shared_ptr<const EditedModel> edited,
                       Edits further, const QString& path)
    : PreviewDialog(parent, jobs, further.empty() ? tr("Save a Copy") : tr("Extract Tensors"), tr("Save")),
      edited_(std::move(edited)),
      further_(std::move(further)),
      folder_(QFileInfo(path).path()),
      copy_(buttons().addButton(tr("Copy Command"), QDialogButtonBox::ResetRole)) {
  path_->setObjectName("path");
  path_->setText(path);
  shards_->setObjectName("shards");
  shards_->addItems({tr("As they are"), tr("Joined into one file"), tr("Split into shards of at most")});
  size_->setObjectName("size");
  explain(size_, tr("Size of a shard"), tr("Such as 2G or 500M"));
  copy_->setToolTip(tr("Copy the command line that saves the same"));
  auto* choose = new QPushButton(tr("Browse…"));
  choose->setAutoDefault(false);
  addRow(tr("Save as"), sideBySide(path_, choose),
         tr("A name that ends in .safetensors converts the model. One with no ending is a folder, with the "
            "config and the tokenizer"));
  addRow(tr("Shards"), sideBySide(shards_, size_), tr("How the tensors are divided among files"));

  const std::vector<TensorInfo>& tensors = edited_->model->unpacked()->tensors;
  const auto isQuantised = [](const TensorInfo& tensor) { return tensor.hasScales() || tensor.affine; };
  const auto offer = [this](QCheckBox* box, bool isOffered, const QString& toolTip) {
    box->setVisible(isOffered);
    if (isOffered) addRow({}, box, toolTip);
    connect(box, &QCheckBox::toggled, this, &SaveDialog::refresh);
  };
  verifies_->setChecked(true);
  offer(unpacks_, std::ranges::any_of(tensors, isQuantised),
        tr("Store the values that they stand for (--unpack)"));
  offer(allowsOverflow_,
        std::ranges::any_of(
            tensors, [](const TensorInfo& tensor) { return tensor.recipe && tensor.recipe->openUnrounded; }),
        tr("Otherwise a value that is too large for its new dtype stops the save (--allow-overflow)"));
  offer(replaces_, true, tr("A source is never replaced (--force)"));
  offer(verifies_, true,
        tr("Otherwise only the headers are read back, and the source's checksums are skipped (--no-verify)"));
  resize(width(), 24 * fontMetrics().height());

  connect(choose, &QPushButton::clicked, this, &SaveDialog::browse);
  connect(copy_, &QPushButton::clicked, this, &SaveDialog::copyCommand);
  connect(shards_, &QComboBox::currentIndexChanged, this, &SaveDialog::refresh);
  for (const QLineEdit* line : {path_, size_})
    connect(line, &QLineEdit::textChanged, this, &SaveDialog::refresh);
  refresh();
}

Edits SaveDialog::allEdits() const {
  Edits all = edited_->edits;
  all.insert(all.end(), further_.begin(), further_.end());
  if (unpacks_->isChecked()) all.push_back({Edit::Kind::Unpack});
  return all;
}

SaveOptions SaveDialog::options() const {
  const QString typed = path_->text();
  const QString path =
      typed.startsWith("~/") ? QDir::homePath() + typed.mid(1) : QDir(folder_).filePath(typed);
  return {.path = typed.isEmpty() ? "" : path.toStdString(),
          .shardBytes = shards_->currentIndex() == kSplit
                            ? std::optional(parseShardSize(size_->text().toStdString()))
                            : std::nullopt,
          .joins = shards_->currentIndex() == kJoined,
          .replacesOlder = replaces_->isChecked(),
          .readsDataBack = verifies_->isChecked(),
          .allowsOverflow = allowsOverflow_->isChecked()};
}

std::function<SavePlan(const Work&)> SaveDialog::planner() const {
  return [edited = edited_, edits = allEdits(), chosen = options()](const Work& work) {
    return planSave(edits == edited->edits ? *edited : applyEdits(edited->original, edits, work), chosen);
  };
}

void SaveDialog::refresh() {
  size_->setVisible(shards_->currentIndex() == kSplit);
  try {
    preview([plan = planner()](const Work& work) { return linesOfPlan(plan(work)); });
    copy_->setEnabled(true);
  } catch (const Error& error) {
    preview([error](const Work& /*work*/) -> std::vector<std::string> { throw error; });
    copy_->setEnabled(false);
  }
}

void SaveDialog::browse() {
  auto* files = new QFileDialog(this, tr("Name the Copy"), path_->text());
  files->setAttribute(Qt::WA_DeleteOnClose);
  files->setAcceptMode(QFileDialog::AcceptSave);
  files->setOption(QFileDialog::DontConfirmOverwrite);
  connect(files, &QFileDialog::fileSelected, path_, &QLineEdit::setText);
  files->open();
}

void SaveDialog::copyCommand() {
  QGuiApplication::clipboard()->setText(
      qt(shellCommand(saveCommand(*edited_->original->stored(), allEdits(), options()))));
}

}  // namespace loupe
