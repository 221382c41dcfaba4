#!/usr/bin/env bash
# Runs the example on 1 to 8 ranks of this machine. Fails unless the exact sum has the same bits on
# all of them and MPI's own sum does not.
#
# Needs Open MPI and libclang: on Debian, openmpi-bin, libopenmpi-dev and libclang-dev.
set -euo pipefail
cd "$(dirname "$0")"

cargo build --locked
example="${CARGO_TARGET_DIR:-target}/debug/reduce-mpi-example"

# Ranks talk through shared memory, and reach their launcher over loopback.
options=(--host localhost --oversubscribe --bind-to none --timeout 120
    --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include 127.0.0.0/8)
if [[ $EUID -eq 0 ]]; then
    options+=(--allow-run-as-root)
fi

results=""
for ranks in {1..8}; do
    line=$(mpirun "${options[@]}" -n "$ranks" "$example")
    echo "$line"
    results+="$line"$'\n'
done

# The number of different values in a column of the results.
distinct() {
    awk -v column="$1" '$1 == "ranks" { print $column }' <<<"$results" | sort -u | wc -l
}

fail() {
    echo "error: $1" >&2
    exit 1
}

[[ $(distinct 2) -eq 8 ]] || fail "the example did not run on each of 1 to 8 ranks"
[[ $(distinct 4) -eq 1 ]] || fail "the exact sum depends on the number of ranks"
[[ $(distinct 6) -gt 1 ]] || fail "MPI's own sum never changed, so this input shows nothing"
