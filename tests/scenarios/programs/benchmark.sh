#!/bin/bash
# Times `pmusim record -b` and callgrind on gzip, with the same 4 MB of text.
# Usage: tests/scenarios/programs/benchmark.sh build/pmusim
set -euo pipefail
pmusim=$(realpath "${1:?name the pmusim to time}")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
export LC_ALL=C TIMEFORMAT='%R %U %S'

# Words of a seeded vocabulary, the common ones more often.
awk 'BEGIN {
  srand(1)
  for (w = 0; w < 5000; w++) for (n = 2 + rand() * 7; n > 0; n--) word[w] = word[w] sprintf("%c", 97 + rand() * 26)
  while (size < 4000000) { w = word[int(5000 ^ rand()) - 1] " "; size += length(w); printf "%s", w }
}' > text

seconds() { { time "$@" gzip -c text > text.gz 2> log; } 2>&1 || { cat log >&2; exit 1; }; }
ours=$(seconds "$pmusim" record -b --)
theirs=$(seconds valgrind --tool=callgrind)
echo "$ours $theirs" | awk '{
  printf "%-18s %8s %8s\n", "", "CPU", "elapsed"
  printf "%-18s %7.2fs %7.2fs\n", "pmusim record -b", $2 + $3, $1
  printf "%-18s %7.2fs %7.2fs\n", "callgrind", $5 + $6, $4
  printf "%-18s %8.2f %8.2f\n", "ratio", ($2 + $3) / ($5 + $6), $1 / $4
}'
