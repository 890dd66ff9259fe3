#include "app/gui/samples.h"

#include <QDirIterator>
#include <QTemporaryDir>
#include <algorithm>

#include "model/base/tensor/error.h"

namespace loupe {
namespace {

QString nameOf(const QString& path) {
  return path.section(':', 1);
}

/// The names of a sample's files: its own, or those in its folder. The source has side files.
QStringList filesOf(const QString& path) {
  if (path == Samples::pair().front()) return {nameOf(path), "config.json", "tokenizer.json"};
  const QDir samples(":/sample");
  QStringList names;
  for (QDirIterator file(samples.filePath(nameOf(path))); file.hasNext();)
    names << samples.relativeFilePath(file.next());
  return names.isEmpty() ? QStringList(nameOf(path)) : names;
}

}  // namespace

Samples::Samples() = default;
Samples::~Samples() = default;

QStringList Samples::paths() {
  return {"sample:tiny-llama-q4_0.gguf", "sample:tiny-llama.safetensors"};
}

QStringList Samples::pair() {
  return {paths().back(), paths().front()};
}

QList<Samples::Offer> Samples::offers() {
  using enum QuestionPicture;
  return {{Structure,
           tr("What is this file, and how is it built?"),
           tr("A tiny Llama, as a GGUF"),
           {{paths().front()}}},
          {Conversion,
           tr("Did the conversion keep the model?"),
           tr("That GGUF against its original"),
           {pair(), true}},
          {Prompt,
           tr("Do both models get the same prompt?"),
           tr("Two copies, with one template changed"),
           {{"sample:tiny-chat", "sample:tiny-chat-copy"}, true, {.view = View::Prompt}}},
          {Relatives,
           tr("How was this model made from that one?"),
           tr("A merged LoRA against its base"),
           {{"sample:tiny-chat", "sample:tiny-chat-tuned"}, true}},
          {Adapter,
           tr("What does this LoRA change?"),
           tr("A LoRA for the tiny Llama"),
           {{"sample:tiny-llama-lora"}}},
          {Diffusion,
           tr("Which image model is this LoRA for?"),
           tr("A LoRA whose metadata does not say"),
           {{"sample:watercolour-lora.safetensors"}}},
          {Fault,
           tr("Why does this model fail to load?"),
           tr("A model saved with the wrong names"),
           {{"sample:botched-save"}}},
          {Port,
           tr("Where does my port first go wrong?"),
           tr("Its activations against the reference"),
           {{"sample:reference.npz", "sample:port.npz"}, true}},
          {Training,
           tr("Where did my training go wrong?"),
           tr("A run in which one weight blows up"),
           {{"sample:training-run"}}}};
}

bool Samples::has(const QString& path) {
  // No card opens this one, which is there to try --mix on.
  if (path == "sample:tiny-chat-blend") return true;
  return std::ranges::any_of(offers(),
                             [&](const Offer& offer) { return offer.request.paths.contains(path); });
}

QString Samples::fileOf(const QString& path) {
  if (!has(path)) return path;
  if (!folder_) {
    folder_ = std::make_unique<QTemporaryDir>(QDir::temp().filePath("tensorloupe-sample"));
    removals_.emplace_back(folder_->path().toStdString());
  }
  if (!folder_->isValid())
    throw Error("the sample cannot be written to disk: " + folder_->errorString().toStdString());
  QString whole = folder_->filePath(nameOf(path));
  removals_.emplace_back(whole.toStdString());
  for (const QString& name : filesOf(path)) {
    const QString file = folder_->filePath(name);
    if (QFile::exists(file)) continue;
    removals_.emplace_back(file.toStdString());
    QDir().mkpath(QFileInfo(file).path());
    if (QFile sample(":/sample/" + name); !sample.copy(file))
      throw Error("the sample cannot be written to disk: " + sample.errorString().toStdString());
  }
  return whole;
}

bool Samples::holds(const QString& file) const {
  return folder_ && folder_->isValid() && file.startsWith(folder_->path() + '/');
}

QString Samples::pathOf(const QString& file) const {
  const QString path = holds(file) ? "sample:" + QDir(folder_->path()).relativeFilePath(file) : file;
  return has(path) ? path : file;
}

}  // namespace loupe
