# What the scripts share. They source it from the repository's root.

target=${CARGO_TARGET_DIR:-$PWD/target}
export KA_CACHE=${KA_CACHE:-$target/pipeline-cache}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs the Debian packages that are missing. Elsewhere, that is left to the user.
install() {
    if command -v apt-get >/dev/null && ! dpkg -s "$@" >/dev/null 2>&1; then
        as_root apt-get update
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y "$@"
    fi
}

# The crates to build. Only those who ask get ka-mpi, with what it needs.
members=(--workspace --exclude ka-mpi)
if [ -n "${KA_WITH_MPI:-}" ]; then
    install libopenmpi-dev openmpi-bin libclang-dev
    members=(--workspace)
fi

# Builds the test binary as scripts/test does, and prints its path.
suite() {
    cargo test "${members[@]}" --all-features --test suite --no-run --message-format json-render-diagnostics |
        sed -n 's/.*"executable":"\([^"]*\/suite-[^"]*\)".*/\1/p'
}
