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

/// The names of a sample's files: its own, or those in its folder. The source needs its config to be run.
QStringList filesOf(const QString& path) {
  if (path == Samples::pair().front()) return {nameOf(path), "config.json"};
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
  return {{{paths().back()}, tr("a tiny trained Llama")},
          {{paths().front()}, tr("the same, converted and quantised")},
          {pair(), tr("what the quantising did"), tr("Compare the two")},
          {{"sample:tiny-llama-lora"}, tr("a LoRA for that Llama")},
          {{"sample:botched-save"}, tr("a model with a fault to mend")},
          {{"sample:training-run"}, tr("a run in which one weight blows up")},
          {{"sample:reference.npz", "sample:port.npz"},
           tr("where its activations go wrong"),
           tr("Debug a port")}};
}

bool Samples::has(const QString& path) {
  return std::ranges::any_of(offers(), [&](const Offer& offer) { return offer.paths.contains(path); });
}

int64_t Samples::bytesOf(const QString& path) {
  int64_t bytes = 0;
  for (const QString& name : filesOf(path)) bytes += QFileInfo(":/sample/" + name).size();
  return bytes;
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
