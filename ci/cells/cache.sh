# shellcheck shell=bash
# Where toolchains are kept between runs, and how they are made.
# The project's own scripts source this file too.

QPKG_CI_CACHE=$(realpath -m "${QPKG_CI_CACHE:-$HOME/.cache/qpkg-ci}")
export QPKG_CI_CACHE UV_CACHE_DIR=$QPKG_CI_CACHE/uv UV_PYTHON_DOWNLOADS=never
tools=$QPKG_CI_CACHE/tools/bin

# once FOLDER FUNCTION PIN...: runs `FUNCTION FOLDER PIN...` unless FOLDER was made from these pins.
# The cache may hold others' files. A folder is ours if it has `.pins`, or the mark that lies beside
# it while it is made: qpkg's setup.c goes by the same two.
once() {
    local folder=$QPKG_CI_CACHE/$1 mark=$QPKG_CI_CACHE/$1.qpkg-unfinished make=$2
    shift 2
    if is_made "$folder" "$@"; then
        return 0
    elif [[ ! -f $mark && ! -f $folder/.pins && -e $folder && $(ls -A "$folder") ]]; then
        echo "error: $folder is in the way, and qpkg did not make it" >&2
        echo 'hint: move it away, or set QPKG_CI_CACHE to a folder for qpkg alone' >&2
        exit 1
    fi
    echo "Installing into $folder: $*" >&2
    mkdir -p "$(dirname "$mark")"
    touch "$mark"
    "$make" "$folder" "$@"
    echo "$*" >"$folder/.pins"
    rm -f "$mark"
}

# is_made PATH PIN...
is_made() {
    [[ ! -f $1.qpkg-unfinished && -f $1/.pins && $(<"$1/.pins") == "${*:2}" ]] &&
        ! has_lost_python "$1"
}

has_lost_python() {
    [[ -L $1/bin/python && ! -e $1/bin/python ]]
}

make_conda() {
    rm -rf "$1"
    "$tools/python" "$(dirname "${BASH_SOURCE[0]}")/conda_create.py" "$QPKG_CI_CACHE/conda" "$@"
}

# debian_apt STATE KIND SUITE COMPONENT: sets `apt` to the options for private lists of that part of
# Debian, so that the system's sources stay as they are. The mirror is the one that apt already uses,
# and on another distribution Debian's default. It needs the package debian-archive-keyring.
debian_apt() {
    local mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    # shellcheck disable=SC2016 # apt fills this in
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Component: main' | sed -n 1p)
    : "${mirror:=http://deb.debian.org/debian}"
    mkdir -p "$1/lists/partial" "$1/parts"
    echo "$2 [arch=amd64 signed-by=$keyring] $mirror $3 $4" >"$1/sources.list"
    apt=(-o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/parts"
        -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1" -o "APT::Sandbox::User=$(id -un)")
    apt-get -qq "${apt[@]}" update
}
