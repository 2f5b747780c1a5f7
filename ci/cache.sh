# shellcheck shell=bash
# Sourced by the scripts here: where toolchains are kept between runs, and how they are made.

QPKG_CI_CACHE=$(realpath -m "${QPKG_CI_CACHE:-$HOME/.cache/qpkg-ci}")
export QPKG_CI_CACHE UV_CACHE_DIR=$QPKG_CI_CACHE/uv UV_PYTHON_DOWNLOADS=never
tools=$QPKG_CI_CACHE/tools/bin

# once FOLDER FUNCTION PIN...: runs `FUNCTION FOLDER PIN...` unless FOLDER was made from these pins.
once() {
    local folder=$QPKG_CI_CACHE/$1 make=$2
    shift 2
    if [[ -f $folder/.pins && $(<"$folder/.pins") == "$*" ]] && ! has_lost_python "$folder"; then
        return
    fi
    echo "Installing into $folder: $*" >&2
    rm -f "$folder/.pins"
    "$make" "$folder" "$@"
    echo "$*" >"$folder/.pins"
}

has_lost_python() {
    [[ -L $1/bin/python && ! -e $1/bin/python ]]
}

# fill_venv PYTHON FOLDER PIN...: a venv that is there is brought up to date in place.
fill_venv() {
    local python=$1 folder=$2
    shift 2
    [[ -x $folder/bin/python ]] || "$tools/uv" venv --quiet --clear --python "$python" "$folder"
    "$tools/uv" pip install --quiet --python "$folder/bin/python" "$@"
}

make_conda() {
    rm -rf "$1"
    "$tools/python" "$(dirname "${BASH_SOURCE[0]}")/conda_create.py" "$QPKG_CI_CACHE/conda" "$@"
}
