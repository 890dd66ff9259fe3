#include "app/cli/command.h"

#include <fnmatch.h>

#include <ostream>
#include <utility>

#include "model/formats/open_checkpoint.h"
#include "model/tensor/text.h"

namespace loupe::cli {

Invocation::Invocation(const Arguments& arguments, const Console& console)
    : arguments_(arguments), console_(console) {
  work_.threads = arguments.count("threads", 256).value_or(availableCores());
  if (console.showsProgress) work_.progress = [this](double share) { showProgress(share); };
}

std::ostream& Invocation::out() {
  eraseProgress();
  return console_.out;
}

Checkpoint Invocation::open() const {
  return openCheckpoint(arguments_.operands().front(), work_);
}

std::vector<int> Invocation::matchingTensors(const Checkpoint& checkpoint) const {
  std::vector<int> numbers = checkpoint.allTensors();
  const auto glob = arguments_.text("match");
  if (!glob) return numbers;
  std::erase_if(numbers, [&](int number) {
    return ::fnmatch(glob->c_str(), checkpoint.tensors[number].name.c_str(), 0) != 0;
  });
  if (numbers.empty())
    throw Error(concat("no tensor's whole name matches '", printable(*glob), "'; 'info' lists the names"));
  return numbers;
}

void Invocation::showProgress(double share) {
  const std::scoped_lock lock(progressMutex_);
  if (sinceProgress_.milliseconds() < 200) return;
  sinceProgress_.lap();
  progressShown_ = true;
  console_.err << "\rreading " << static_cast<int>(100 * share) << "% " << std::flush;
}

void Invocation::eraseProgress() {
  if (std::exchange(progressShown_, false)) console_.err << "\r\x1B[K" << std::flush;
}

}  // namespace loupe::cli
