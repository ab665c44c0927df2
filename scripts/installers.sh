# shellcheck shell=bash
# What scripts/toolchains and scripts/test-tools share. Everything goes under .tools, with executables in .tools/bin.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools

# need PROGRAM ADVICE
need() {
  command -v "$1" >/dev/null || { echo "$0 needs $1: $2" >&2; exit 1; }
}

# expose FOLDER PROGRAM...: puts programs in .tools/bin.
expose() {
  local folder=$1 program
  shift
  for program; do ln -sfn "$folder/$program" "$tools/bin/$program"; done
}

# conda NAME SPEC...: installs conda-forge's packages in .tools/NAME.
conda() {
  local prefix=$tools/$1
  shift
  [[ -f $prefix/specs && $(<"$prefix/specs") == "$*" ]] && return
  need micromamba "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/specs"
}

# pypi REQUIREMENT...: installs Python packages in .tools/venv.
pypi() {
  need python3 "install Python 3.10 or later"
  [[ -x $tools/venv/bin/pip ]] || python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# install_each "NAME..." [NAME...]: calls install_NAME for the names after the list, or else for the whole list.
install_each() {
  local known=$1 name names=("${@:2}")
  ((${#names[@]})) || read -ra names <<<"$known"
  cd "$root" || exit
  mkdir -p "$tools/bin"
  for name in "${names[@]}"; do
    declare -F "install_$name" >/dev/null || { echo "$0 does not know $name: use $known" >&2; exit 2; }
    "install_$name"
  done
}
