#!/usr/bin/env bash
# Times this library and CUDA on the same work, and prints both with the ratio.
#
#   benches/compare.sh [log2 of the length]    builds both and runs them
#   benches/compare.sh --pack FOLDER           builds ours into a folder that needs no Rust;
#                                              on the GPU machine, run FOLDER/compare.sh
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

build() {
    cargo bench --manifest-path "$here/../Cargo.toml" --bench speed --no-run --message-format json-render-diagnostics |
        sed -n 's/.*"executable":"\([^"]*\)".*/\1/p'
}

if [ "${1:-}" = --pack ]; then
    mkdir -p "${2:?name the folder}"
    cp "$(build)" "$2/speed"
    cp "$here/cub.cu" "$here/compare.sh" "$2"
    exit
fi

log=${1:-28}
if [ -x "$here/speed" ]; then ours=$here/speed; else ours=$(build); fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
nvcc -O3 -std=c++17 -arch=native "$here/cub.cu" -o "$work/cub"
"$work/cub" "$log" >"$work/peer"
KA_DEVICE=${KA_DEVICE:-vulkan} "$ours" "$log" >"$work/ours"

awk '
    /^#/ { print; next }
    NR == FNR { peer[$1] = $2; name[$1] = "CUDA"; next }
    $1 == "sort-multi-pass" { peer[$1] = peer["sort"]; name[$1] = "CUDA" }
    $1 == "copy" { for (row in copies) { peer[row] = $2; name[row] = "our copy" } }
    { printf "%-16s %9.4f ms", $1, $2 }
    $1 in peer { printf "   %-8s %9.4f ms   ratio %.3f", name[$1], peer[$1], $2 / peer[$1] }
    { print "" }
    BEGIN { copies["copy-view"]; copies["transpose"] }
' "$work/peer" "$work/ours"
