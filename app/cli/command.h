#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "app/cli/arguments.h"
#include "app/cli/command_line.h"
#include "model/base/io/download_context.h"
#include "model/meaning/open/model.h"

namespace loupe::cli {

/// One run of a command: its arguments, and what every command makes of them.
class Invocation {
public:
  Invocation(const Arguments& arguments, const Console& console);
  ~Invocation() { eraseProgress(); }

  const Arguments& arguments() const { return arguments_; }
  bool wantsJson() const { return arguments_.has("json"); }
  const Work& work() const { return work_; }
  const std::vector<DType>& lostTypes() const { return lostTypes_; }
  /// Erases the progress line first, since both may share a terminal.
  std::ostream& out();

  /// The file that an Error is about.
  const std::string& subject() const { return subject_; }
  void setSubject(std::string path) { subject_ = std::move(path); }
  /// Also makes the path the subject.
  ModelPtr open(const std::string& path);
  /// That of the first operand.
  ModelPtr open() { return open(arguments_.operands().front()); }
  /// Unpacked with --unpack, and otherwise as stored.
  const Checkpoint& tensorsOf(const Model& model) const {
    return arguments_.has("unpack") ? *model.unpacked() : *model.stored();
  }
  /// From the network, since the command began.
  int64_t bytesFetched() const;
  std::ostream& err() { return console_.err; }

  /// True without --match.
  bool matches(const std::string& name) const;
  /// Throws an Error if --match leaves nothing.
  template <class Item, class IsMatch>
  void keepMatching(std::vector<Item>& items, const IsMatch& isMatch) const {
    std::erase_if(items, std::not_fn(isMatch));
    if (items.empty()) refuseEmptyMatch();
  }
  void refuseEmptyMatch() const;
  /// The tensors that --match selects, or all of them.
  TensorIds matchingTensors(const Checkpoint& checkpoint) const;

private:
  void showProgress(double share);
  void showWait(const DownloadContext::Wait& wait);
  void eraseProgress();

  const Arguments& arguments_;
  const Console& console_;
  std::string subject_;
  Work work_;
  std::vector<DType> lostTypes_;
  DownloadContext downloads_;
  DownloadContext::Scope errandScope_{&downloads_};
  int64_t fetchedBefore_;
  std::mutex progressMutex_;
  Stopwatch sinceProgress_;
  bool progressShown_ = false;
  bool isWaiting_ = false;
};

/// Throws an Error with advice if there is none.
const TensorInfo& findTensor(const Model& model, const Checkpoint& checkpoint, const std::string& name);

struct Command {
  std::string_view name;
  std::string_view operands;  ///< as help shows them; one in brackets is optional, and one with dots repeats
  std::string_view summary;
  std::vector<Flag> flags;
  /// Returns the exit code. An Error gives exit code 2.
  int (*run)(Invocation&);
  /// Help shows it after the operands: "-o OUT".
  std::string_view neededFlag = {};
};

inline constexpr Flag kMatchFlag{"match", "GLOB", "only the tensors whose names match, such as '*.attn_q.*'"};

inline constexpr Flag kUnpackFlag{
    "unpack", "", "take packed weights as the values that they stand for, and add a LoRA's updates"};

Command infoCommand();
Command dumpCommand();
Command statsCommand();
Command checkCommand();
Command compareCommand();
Command mixCommand();
Command memoryCommand();
Command channelsCommand();
Command spectrumCommand();
Command profileCommand();
Command familiesCommand();
Command editCommand();
Command seriesCommand();
Command promptCommand();
Command probeCommand();
Command enginesCommand();
Command cacheCommand();

}  // namespace loupe::cli
