// Shows how well work would divide among 64 cores, on a machine that has fewer. It prints the milliseconds of
// processor time of the longest piece, and of the whole. Usage:
//   division_bench stats PATH [TENSOR] | check PATH | compare A B | series FOLDER
#include <ctime>
#include <iostream>
#include <mutex>
#include <utility>

#include "model/answers/analysis/survey.h"
#include "model/answers/compare/judge/judging.h"
#include "model/answers/compare/pair/pairing.h"
#include "model/answers/health/value_check.h"
#include "model/answers/series/series.h"

namespace loupe {
namespace {

constexpr int kThreads = 64;

double millisecondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

/// A thread reports progress after each piece. So a piece is all that it does from one report to the next.
class PieceWatch {
public:
  Work start() {
    lastOfThread = millisecondsOn(CLOCK_THREAD_CPUTIME_ID);
    start_ = millisecondsOn(CLOCK_PROCESS_CPUTIME_ID);
    return {.threads = kThreads, .progress = [this](double /*share*/) { endPiece(); }};
  }

  void print() {
    endPiece();
    std::cout << longest_ << ' ' << millisecondsOn(CLOCK_PROCESS_CPUTIME_ID) - start_ << '\n';
  }

private:
  void endPiece() {
    const double now = millisecondsOn(CLOCK_THREAD_CPUTIME_ID);
    const std::scoped_lock lock(mutex_);
    longest_ = std::max(longest_, now - std::exchange(lastOfThread, now));
  }

  static inline thread_local double lastOfThread = 0;
  std::mutex mutex_;
  double start_ = 0;
  double longest_ = 0;
};

void run(const std::vector<std::string>& words) {
  const std::string& command = words.at(0);
  PieceWatch watch;
  if (command == "series") {
    scanSeries(listRun(words.at(1), StepNames::Worded), {}, {}, watch.start());
    return watch.print();
  }
  const ModelPtr model = openModel(words.at(1));
  if (command == "compare") {
    Comparison comparison = pairModels({model, openModel(words.at(2))}, {}, {});
    measureAndJudge(comparison, watch.start());
    return watch.print();
  }
  if (command == "check") {
    const Examination examined = examine(model);
    checkAllValues(examined, watch.start());
    return watch.print();
  }
  const Checkpoint& checkpoint = *model->stored();
  TensorIds tensors = checkpoint.allTensors();
  if (words.size() > 2)
    std::erase_if(tensors, [&](TensorId id) { return checkpoint.tensor(id).name != words[2]; });
  surveyTensors(checkpoint, tensors, kDefaultBins, watch.start(), [](const TensorSurvey& /*survey*/) {});
  watch.print();
}

}  // namespace
}  // namespace loupe

int main(int argc, char** argv) try {
  loupe::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
