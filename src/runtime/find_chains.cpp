#include "runtime/chain.h"
#include "runtime/footprint.h"

#include <cmath>

#include <set>

// Costs and gains are in bytes moved between a core's cache and the levels beyond it.

namespace tilewright {
namespace {

constexpr size_t mostMembers = 9;
/// How far back a chain looks for members, among steps that only prepare their operands.
constexpr size_t farthestMember = 40;

/// A smaller buffer stays in cache anyway.
constexpr int64_t leastFoldedBytes = 192 << 10;
/// A larger one doesn't fit the last-level cache either, and long strips beat none.
constexpr int64_t hugeBytes = 16 << 20;

/// The arithmetic that a core does in the time that it takes to move one byte.
constexpr double flopsPerByte = 14;
/// A contraction's strips must fill a few tiles.
constexpr int64_t fewestRows = 14;

class ChainFinder {
public:
  ChainFinder(const std::vector<Buffer> &buffers, std::span<const Link> links,
              std::span<const int64_t> sizes, int threads)
      : buffers_(buffers), links_(links), sizes_(sizes), threads_(threads),
        lastUse_(buffers.size()), taken_(links.size()), bytes_(buffers.size()),
        wholeFor_(buffers.size(), SIZE_MAX), needed_(buffers.size()) {
    for (size_t position = 0; position < links.size(); ++position)
      for (const int32_t buffer : links[position].step->buffers) {
        lastUse_[buffer] = position;
        if (bytes_[buffer] == 0)
          bytes_[buffer] = buffers[buffer].bytes.evaluate(sizes);
      }
  }

  std::vector<Chain> run() {
    std::vector<Chain> chains;
    for (size_t last = links_.size(); last-- > 0;) {
      if (taken_[last] || stripsOf(last).variables.empty() || links_[last].bound->tasks() == 0)
        continue;
      if (Chain chain = bestEndingAt(last); !chain.members.empty()) {
        for (const Chain::Member &member : chain.members)
          taken_[member.position] = true;
        chains.push_back(std::move(chain));
      }
    }
    return chains;
  }

private:
  /// Positions of steps, the last first.
  using Members = std::vector<size_t>;

  const Strips &stripsOf(size_t position) const { return links_[position].step->strips; }
  int64_t bytesOf(int32_t buffer) const { return bytes_[buffer]; }
  int64_t positionsOf(size_t position) const {
    int64_t count = 1;
    for (const Size &variable : stripsOf(position).variables)
      count *= variable.isConstant() ? 1 : variable.atom()->extent.evaluate(sizes_);
    return count;
  }
  bool isWorthFolding(int32_t buffer) const {
    return buffers_[buffer].kind == Buffer::Kind::Temporary && bytesOf(buffer) >= leastFoldedBytes;
  }

  Chain bestEndingAt(size_t last) {
    Members members, best;
    int64_t bestStrips = 0;
    double bestScore = -HUGE_VAL;
    std::set<int32_t> read, wanted; // What the members read in strips, and the large ones of those.
    auto needWhole = [&](const std::vector<int32_t> &buffers) {
      for (const int32_t buffer : buffers)
        wholeFor_[buffer] = last;
    };
    for (size_t distance = 0; distance < std::min(last + 1, farthestMember); ++distance) {
      const size_t position = last - distance;
      const Strips &strips = stripsOf(position);
      // A small result, such as each row's sum, joins if it is made from a large one that should.
      const bool belongs = wanted.erase(strips.result) != 0 ||
                           (read.contains(strips.result) &&
                            buffers_[strips.result].kind == Buffer::Kind::Temporary &&
                            std::ranges::any_of(strips.reads, [&](const Strips::Read &one) {
                              return wanted.contains(one.buffer);
                            }));
      if (position != last &&
          (!belongs || wholeFor_[strips.result] == last || lastUse_[strips.result] > last ||
           taken_[position] || links_[position].bound->tasks() == 0)) {
        needWhole(links_[position].step->buffers);
        if (std::ranges::all_of(wanted, [&](int32_t buffer) { return wholeFor_[buffer] == last; }))
          break;
        continue;
      }
      members.push_back(position);
      needWhole(strips.wholeReads);
      for (const Strips::Read &one : strips.reads) {
        read.insert(one.buffer);
        if (isWorthFolding(one.buffer))
          wanted.insert(one.buffer);
      }

      const auto [gain, count] = bestCut(members);
      // It should begin at a small buffer, which leaves the large ones to the chain before it.
      double score = gain;
      for (const int32_t buffer : wanted)
        score -= 2 * static_cast<double>(bytesOf(buffer));
      if (gain > 0 && score > bestScore)
        std::tie(best, bestStrips, bestScore) = std::tie(members, count, score);
      if (wanted.empty() || members.size() == mostMembers || gain < 0)
        break;
    }
    return best.empty() ? Chain() : cut(best, bestStrips, {0, bestStrips});
  }

  /// The gain from a chain of `members`, and the number of strips that gives it. The gain is 0 if
  /// there is nothing large to fold yet.
  std::pair<double, int64_t> bestCut(const Members &members) {
    int64_t folded = 0;
    for (const size_t position : std::span(members).subspan(1))
      folded += bytesOf(stripsOf(position).result);
    std::pair<double, int64_t> best{folded < leastFoldedBytes ? 0 : -1, 0};
    for (const int64_t window : {coreCacheBytes() / 2, 2 * coreCacheBytes()}) {
      const int64_t count = roundUp(divideUp(folded, window), threads_);
      if (folded < leastFoldedBytes || (window > coreCacheBytes() && folded < hugeBytes) ||
          count > positionsOf(members.front()) / stripsOf(members.front()).granule)
        continue;
      best = std::max(best, {gainOf(cut(members, count, from(count / 2)), count), count});
    }
    return best;
  }

  static Interval from(int64_t strip) { return {strip, strip + 1}; }

  /// `sample` has one of `count` strips.
  double gainOf(const Chain &sample, int64_t count) const {
    double saved = 0, repeated = 0;
    int64_t windows = 0, resident = 0;
    for (const Chain::Member &member : sample.members) {
      const Link &link = links_[member.position];
      const auto positions = static_cast<double>(positionsOf(member.position));
      const double length = positions / static_cast<double>(count);
      saved += 2 * static_cast<double>(member.positionBytes) * positions;
      windows += member.windowBytes;
      // Each worker computes its first strip's overlap, and moves every other's.
      const double overlap = std::max(static_cast<double>(member.strips[0].length()) - length, 0.0);
      if (overlap > 3 * length)
        return -1;
      const Size &flops = link.step->description.flops;
      repeated += overlap * static_cast<double>(threads_ - 1) / positions *
                  static_cast<double>(flops.evaluate(sizes_)) / flopsPerByte;
      repeated += overlap * static_cast<double>(count * member.positionBytes) / 4;
      if (const auto *contraction = dynamic_cast<const BoundContraction *>(link.bound.get())) {
        if (length < fewestRows)
          return -1;
        resident += contraction->residentBytes();
      }
    }
    const int64_t cache = coreCacheBytes();
    const int64_t rereads = windows + resident <= cache * 7 / 8 ? threads_ - 1 : count;
    return (windows <= cache ? saved : saved / 2) - repeated -
           static_cast<double>(rereads * resident);
  }

  /// Works back from the strips `chosen` of the last step's `count` to what they need of the rest.
  Chain cut(const Members &members, int64_t count, Interval chosen) {
    Chain chain;
    for (const size_t position : members)
      chain.members.push_back({.position = position});
    auto isMade = [&](int32_t buffer) {
      return std::ranges::any_of(members,
                                 [&](size_t other) { return stripsOf(other).result == buffer; });
    };
    for (const size_t position : members)
      for (const Strips::Read &read : stripsOf(position).reads)
        if (!isMade(read.buffer) &&
            (chain.input < 0 || bytesOf(read.buffer) > bytesOf(chain.input)))
          chain.input = read.buffer;

    for (int64_t strip = chosen.begin; strip < chosen.end; ++strip) {
      for (const size_t position : members)
        for (const int32_t buffer : links_[position].step->buffers)
          needed_[buffer] = {};
      for (Chain::Member &member : chain.members) {
        const Strips &strips = stripsOf(member.position);
        const int64_t positions = positionsOf(member.position), granule = strips.granule;
        Interval granules = Interval{0, divideUp(positions, granule)}.part(strip, count);
        if (member.position != members.front()) {
          member.positionBytes = bytesOf(strips.result) / positions;
          const Interval bytes = needed_[strips.result];
          granules = {bytes.begin / (member.positionBytes * granule),
                      divideUp(bytes.end, member.positionBytes * granule)};
        }
        const Interval own{granules.begin * granule, std::min(granules.end * granule, positions)};
        member.strips.push_back(own);
        member.windowBytes = std::max(member.windowBytes, own.length() * member.positionBytes);
        for (const Strips::Read &read : strips.reads) {
          if (read.buffer != chain.input && !isMade(read.buffer))
            continue;
          const Interval bytes = footprintOf(strips, read, own, sizes_);
          const Interval within{std::max<int64_t>(bytes.begin, 0),
                                std::min(bytes.end, bytesOf(read.buffer))};
          if (within.length() > 0)
            needed_[read.buffer] = hull(needed_[read.buffer], within);
        }
      }
      chain.inputBytes.push_back(chain.input < 0 ? Interval() : needed_[chain.input]);
    }
    std::ranges::reverse(chain.members);
    return chain;
  }

  const std::vector<Buffer> &buffers_;
  std::span<const Link> links_;
  std::span<const int64_t> sizes_;
  int64_t threads_;
  std::vector<size_t> lastUse_;
  std::vector<bool> taken_;
  // For each buffer. This runs at every new size, so it keeps to flat arrays.
  std::vector<int64_t> bytes_;
  std::vector<size_t> wholeFor_; ///< The last step of a chain that needs it complete.
  std::vector<Interval> needed_; ///< By the strip in hand.
};

} // namespace

std::vector<Chain> findChains(const std::vector<Buffer> &buffers, std::span<const Link> links,
                              std::span<const int64_t> sizes, int threads) {
  return ChainFinder(buffers, links, sizes, threads).run();
}

} // namespace tilewright
