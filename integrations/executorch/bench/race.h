// Times two contenders in paired rounds, so that a drift in the machine's speed falls on both alike.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace lanewise::et::bench {

template <typename Work>
double seconds_of(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

struct Race {
  double stock_seconds, challenger_seconds, speedup;  // Medians over the rounds; the last is that of their ratios.
  size_t rounds;
};

// Runs for about `seconds`, but at least four rounds. The two take turns at going first.
template <typename Stock, typename Challenger>
Race race(Stock&& stock, Challenger&& challenger, double seconds) {
  std::vector<double> stock_times, challenger_times, ratios;
  for (double spent = 0; spent < seconds || ratios.size() < 4;) {
    const bool stock_first = ratios.size() % 2 == 0;
    if (stock_first) stock_times.push_back(seconds_of(stock));
    challenger_times.push_back(seconds_of(challenger));
    if (!stock_first) stock_times.push_back(seconds_of(stock));
    ratios.push_back(stock_times.back() / challenger_times.back());
    spent += stock_times.back() + challenger_times.back();
  }
  return {median(stock_times), median(challenger_times), median(ratios), ratios.size()};
}

}  // namespace lanewise::et::bench
