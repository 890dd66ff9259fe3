#include "views/pages/compare/run_controls.h"

#include <QAction>
#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>

#include "model/live/items/qt_text.h"
#include "views/parts/widgets/layouts.h"

namespace loupe {
namespace {

enum TextChoice : uint8_t { kPassage, kPromptTab, kChosenFile, kChooseFile };

PromptInput inputInFile(const std::string& path) try {
  std::string text = textOfFile(localFiles(), path);
  if (!isUtf8(text)) throw Error("it is not UTF-8 text");
  return {std::move(text)};
} catch (const Error& error) {
  throw Error("{}: {}", printable(path), error.what());
}

StatePane::Message messageOnMissing(std::span<const Engine> engines) {
  const QString command = qt(commandToSetUp(engines));
  QStringList names;
  for (const Engine& engine : engines)
    if (!engine.isSetUp() && !names.contains(qt(engine.name))) names << qt(engine.name);
  const QString title =
      names.size() == 1 ? RunControls::tr("%1 is not set up") : RunControls::tr("%1 are not set up");
  if (command.isEmpty()) return {title.arg(names.join(" and ")), kNoWayToSetUp};
  return {title.arg(names.join(" and ")),
          RunControls::tr("This command installs what is missing into your data folder, from PyPI:\n%1")
              .arg(command),
          RunControls::tr("Copy Command"), [command] { QGuiApplication::clipboard()->setText(command); }};
}

}  // namespace

RunControls::RunControls(JobQueue& jobs, const QString& buttonText, Sources sources)
    : running_(jobs, tr("Running the models")),
      sources_(std::move(sources)),
      run_(buttonFor(addAction(buttonText, this, &RunControls::run))) {
  text_->setObjectName("runText");
  text_->addItem(tr("The built-in passage"), kPassage);
  if (sources_.promptTab) text_->addItem(tr("The Prompt tab's text"), kPromptTab);
  text_->addItem(tr("A file…"), kChooseFile);
  engine_->setObjectName("engine");
  explain(engine_, tr("Engine"), tr("The engine for all but the source"));
  run_->setObjectName("run");
  run_->defaultAction()->setToolTip(tr("Give the same tokens to each model, in llama.cpp or transformers"));

  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  addCaptioned(row, tr("Run on"), text_, tr("The text that each model gets"));
  row->addWidget(engine_);
  row->addWidget(run_);
  engine_->hide();
  connect(text_, &QComboBox::activated, this, &RunControls::followChoice);
}

void RunControls::showEvent(QShowEvent* /*event*/) {
  offerEngines();
}

void RunControls::offerEngines() {
  const QString chosen = engine_->currentData().toString();
  engine_->clear();
  engine_->addItem(tr("in the usual engine"));
  for (const Engine& engine : knownEngines())
    if (!engine.isLlamaCpp() && !engine.isTransformers())
      engine_->addItem(tr("in %1").arg(qt(printable(engine.name))), qt(engine.name));
  engine_->setCurrentIndex(std::max(engine_->findData(chosen), 0));
  engine_->setVisible(engine_->count() > 1);
}

void RunControls::followChoice() {
  if (text_->currentData() != kChooseFile) return;
  const QString path = QFileDialog::getOpenFileName(this, tr("Choose a Text"));
  if (!path.isEmpty()) {
    file_ = path.toStdString();
    text_->removeItem(text_->findData(kChosenFile));
    text_->insertItem(text_->count() - 1, qt(printable(Path(*file_).filename().string(), 40)), kChosenFile);
  }
  text_->setCurrentIndex(std::max(text_->findData(kChosenFile), 0));
}

ProbeRequest RunControls::request() const {
  ProbeRequest request{.models = sources_.models()};
  if (text_->currentData() == kPromptTab) request.input = sources_.promptTab();
  if (engine_->currentIndex() > 0) request.engine = Engine{engine_->currentData().toString().toStdString()};
  return request;
}

void RunControls::run() {
  const QString title = tr("The models were not run");
  ProbeRequest wanted;
  try {
    wanted = request();
  } catch (const Error& error) {
    return setObstacle({{title, qt(error.what())}});
  }
  if (wanted.models.empty()) return setObstacle({{title, tr("they are not all open")}});
  if (const std::vector<Engine> engines = wanted.engines(); !std::ranges::all_of(engines, &Engine::isSetUp))
    return setObstacle(messageOnMissing(engines));

  const auto file = text_->currentData() == kChosenFile ? file_ : std::nullopt;
  running_.start(
      [wanted, file](const Work& work) {
        ProbeRequest complete = wanted;
        if (file) complete.input = inputInFile(*file);
        return std::make_shared<const Probe>(probeModels(complete, work));
      },
      [this](const std::shared_ptr<const Probe>& probe) {
        emit ran(probe);
        setObstacle(std::nullopt);
      },
      [this, title](const JobFailure& failure) {
        if (failure.cancelled)
          return setObstacle({{tr("Cancelled"), {}, tr("Start Again"), [this] { run(); }}});
        setObstacle({{title, failure.message}});
      });
  setObstacle(std::nullopt);
}

void RunControls::setObstacle(std::optional<StatePane::Message> obstacle) {
  obstacle_ = std::move(obstacle);
  emit stateChanged();
}

}  // namespace loupe
