# shellcheck shell=sh disable=SC2154
# Stands in for a compiler in a project's own build. The lines that qpkg puts before these set
# `work`, `log`, `real_path` and `is_nvcc`, and define `compile`, which becomes the real compiler.
# For nvcc they also define `compile_for_gpus`, which adds the build's targets. Both use `unit`.

# A launcher such as ccache looks its compiler up, and must not find this file again.
PATH=$real_path

# CMake tries flags out, and what it then uses comes by again.
case $PWD in
*/CMakeFiles/CMakeScratch/* | */CMakeFiles/CMakeTmp*) ;;
*)
    words=$(for word; do
        case $word in
        @*) cat -- "${word#@}" 2>/dev/null && echo ;;
        *) printf '%s\n' "$word" ;;
        esac
    done)
    printf '%s\n' "$words" >>"$log/$$" || exit
    # qpkg will refuse the build, so it need not go on.
    case $words in
    *-march=native* | *-mcpu=native*)
        echo "qpkg does not compile for the builder's own processor" >&2
        exit 1
        ;;
    esac
    ;;
esac

$is_nvcc || compile "$@"

# Code for targets such as sm_90a alone compiles for no other, so it keeps its targets.
targets=$(printf '%s\n' "$@" | grep -E '^(-(gencode|-generate-code|arch|-gpu-arch)|arch=|sm_|compute_)')
keeps_targets=false
if echo "$targets" | grep -qE '_[0-9]+[af]' && ! echo "$targets" | grep -qE '_[0-9]+([^0-9af]|$)'; then
    keeps_targets=true
fi

# Line information would hold this folder's path, and threads would use memory that is not counted.
previous=
output=
for word; do
    shift
    option=${previous:-${word%%=*}}
    is_kept=true
    takes_value=true
    case $option in
    -gencode | --generate-code | -arch | --gpu-architecture | -code | --gpu-code)
        is_kept=$keeps_targets
        ;;
    -ccbin | --compiler-bindir | -t | --threads) is_kept=false ;;
    -lineinfo | --generate-line-info) is_kept=false takes_value=false ;;
    -o | --output-file) output=$word ;;
    -Xcompiler | --compiler-options | -Xptxas | -Xlinker) ;;
    *) takes_value=false ;;
    esac
    if $is_kept; then set -- "$@" "$word"; fi
    if $takes_value && [ -z "$previous" ] && [ "$option" = "$word" ]; then
        previous=$word
    else
        previous=
    fi
done

# shellcheck disable=SC2034
unit=unit$(printf %s "${output#*"$work"}" | cksum | tr ' ' _)
if $keeps_targets; then compile "$@"; else compile_for_gpus "$@"; fi
