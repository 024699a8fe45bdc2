#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# g++ -O2 on a template-heavy file (cc1plus)
# usage: gxx.sh [SCALE]   (a whole number; 1 is about 0.3 CPU seconds natively)
set -eu
export PATH=/usr/bin:/bin LC_ALL=C
S=${1:-1}
T=$(mktemp -d "${TMPDIR:-/tmp}/wl.XXXXXX")
trap 'rm -rf "$T"' EXIT
export HOME="$T" TMPDIR="$T"
cd "$T"
cat > w.cc <<'CC'
#include <map>
#include <vector>
#include <algorithm>
#include <utility>
template<int N> struct K { long v[N % 3 + 1]; bool operator<(const K& o) const { return v[0] * (N + 1) < o.v[0] * (N + 1) + N; } };
template<int N> long work(long n) {
  std::vector<K<N>> a; std::map<K<N>, long> m;
  for (long i = 0; i < n; i++) a.push_back(K<N>{{i * 7919 % (N + 13)}});
  std::sort(a.begin(), a.end());
  for (auto& k : a) m[k]++;
  return m.size();
}
template<int... I> long all(long n, std::integer_sequence<int, I...>) { return (work<I>(n) + ...); }
long entry(long n) { return all(n, std::make_integer_sequence<int, COUNT>{}); }
CC
g++ -std=c++17 -O2 -frandom-seed=1 -DCOUNT="$S" -c w.cc -o w.o
