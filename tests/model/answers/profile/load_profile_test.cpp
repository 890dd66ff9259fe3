#include <QTest>
#include <algorithm>

#include "model/answers/profile/explanation.h"
#include "model/base/io/page_cache.h"
#include "model/reading/formats/open_checkpoint.h"
#include "tests/support/files.h"

namespace loupe::test {

class LoadProfileTest : public QObject {
  Q_OBJECT

  Folder folder_;
  Checkpoint checkpoint_;

  static PhaseTimes timesOf(std::initializer_list<std::pair<Phase, double>> parts) {
    PhaseTimes times;
    for (const auto& [phase, milliseconds] : parts) times[phase] = milliseconds;
    return times;
  }

  /// A thread for each tensor, all starting once the file is open.
  static LoadProfile invented(double header, const std::vector<PhaseTimes>& tensors,
                              std::optional<double> cachedShare = 1) {
    LoadProfile profile{.threads = static_cast<int>(tensors.size()), .cachedShare = cachedShare};
    profile.phases = profile.opening = timesOf({{Phase::Header, header}});
    for (int number = 0; const PhaseTimes& times : tensors) {
      profile.tensors.push_back({TensorId(number), 0, number, header, times});
      profile.phases += times;
      profile.wallMilliseconds = std::max(profile.wallMilliseconds, header + times.total());
      ++number;
    }
    return profile;
  }

  QString verdictOn(const LoadProfile& profile) const {
    return QString::fromStdString(bottleneckText(checkpoint_, profile));
  }

private slots:
  void initTestCase() {
    checkpoint_ =
        openCheckpoint(folder_.write("m", safetensorsFile({{"a", "BF16", {1 << 20}, std::string(2 << 20, 1)},
                                                           {"b", "BF16", {8}, std::string(16, 1)},
                                                           {"c", "F32", {4}, std::string(16, 1)}})));
  }

  void theBottleneckIsWhatTakesMostOfTheClock() {
    using enum Phase;
    const PhaseTimes reading = timesOf({{Read, 60}, {Convert, 30}});
    QCOMPARE(verdictOn(invented(10, {reading, reading})),
             "The bottleneck is mapping cached pages, with 60% of the elapsed time.");
    QCOMPARE(verdictOn(invented(10, {reading}, 0)),
             "The bottleneck is reading from the disk, with 60% of the elapsed time.");
    QVERIFY(verdictOn(invented(10, {reading}, std::nullopt)).contains("the disk or the page cache"));
    // Summed over threads, reading would seem to take longer than the header.
    QVERIFY(verdictOn(invented(110, {reading, reading, reading}))
                .contains("parsing metadata and the tensor table, with 55%"));
    QCOMPARE(verdictOn(invented(0, {timesOf({{Convert, 90}}), timesOf({{Read, 10}})})),
             "The bottleneck is decoding BF16 to floats, with 90% of the elapsed time; more threads would "
             "not help, "
             "since a alone takes 90.0 ms.");
  }

  void noPhaseIsBlamedForTimeThatItDidNotTake() {
    LoadProfile profile = invented(20, {timesOf({{Phase::Read, 10}})});
    profile.wallMilliseconds = 100;
    QCOMPARE(wallPhases(profile)[Phase::Read], 10);
    QVERIFY(verdictOn(profile).contains("outside the phases"));
    profile.wallMilliseconds = 30;
    profile.isOfAPart = true;
    QVERIFY(verdictOn(profile).contains("mapping cached pages, with 100%"));
  }

  void sharedBytesCountOnce() {
    const Checkpoint views = openCheckpoint(fixturePath("views.pt"));
    QCOMPARE(profileLoad(views, views.sharersOf(views.tensors.front()), {}, {}).bytes, 24 * 4);
  }

  void aCacheThatIsNotAsAskedIsCalledOut() {
    LoadProfile profile = invented(1, {}, 0.4);
    profile.bytes = 1;
    QVERIFY(cacheText(profile).ends_with("40% was in the page cache, so this load was not wholly warm."));
    QVERIFY(settingsText(profile).starts_with("mmap, 40% cached, "));
    profile.options.cold = true;
    QVERIFY(cacheText(profile).find("not cold") != std::string::npos);
    profile.cachedShare = 0;
    QCOMPARE(cacheText(profile), "At the start, 0% was in the page cache.");
  }

  void eachThreadLoadsOneTensorAfterAnother() {
    for (const Io io : {Io::Mapped, Io::ReadCalls}) {
      const LoadProfile profile =
          profileLoad(checkpoint_, checkpoint_.allTensors(), {.io = io}, {.threads = 2});
      std::array<double, 2> freeAt{profile.opening.total(), profile.opening.total()};
      for (const TensorLoad& load : profile.tensors) {
        QVERIFY(load.startMilliseconds >= freeAt.at(load.thread));
        freeAt[load.thread] = load.startMilliseconds + load.phases.total();
      }
      QVERIFY(std::ranges::max(freeAt) <= profile.wallMilliseconds);
      QVERIFY(wallPhases(profile).total() <= profile.wallMilliseconds * (1 + 1e-9));
      const bool isTold = cachedBytesOf(File::open(checkpoint_.path), {}).has_value();
      QCOMPARE(profile.cachedShare, isTold ? std::optional(1.0) : std::nullopt);

      std::vector<DTypeLoad> types = loadsByDType(checkpoint_, profile);
      const DTypeLoad& halves = *std::ranges::find(types, DType::BF16, &DTypeLoad::dtype);
      QCOMPARE(std::tuple(types.size(), halves.tensors, halves.bytes, halves.values),
               std::tuple(2U, 2, (2 << 20) + 16, (1 << 20) + 8));
    }
  }

  void aFileThatHasChangedIsNotTimed() {
    const Checkpoint stale = openCheckpoint(folder_.write("changing", safetensorsFile({{"a"}})));
    folder_.write("changing", safetensorsFile({{"another"}}));
    QVERIFY(errorOf([&] { profileLoad(stale, stale.allTensors(), {}, {}); }).contains("changed on disk"));
  }
};

}  // namespace loupe::test

QTEST_APPLESS_MAIN(loupe::test::LoadProfileTest)
#include "load_profile_test.moc"
