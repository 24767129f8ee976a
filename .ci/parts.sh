# shellcheck shell=bash
# How .ci/run chooses its parts, runs them side by side and reports on them.

names=() chosen=() left_out=()
declare -A needs commands

part() {
  names+=("$1")
  needs[$1]=$2
  commands[$1]=$(printf '%q ' "${@:3}")
}

is_in() { [[ " ${*:2} " == *" $1 "* ]]; }

choose() {
  local asked=() argument name
  for argument in "$@"; do
    if [[ $argument == --without-corpus ]]; then
      left_out+=(corpus)
    elif [[ -n $argument && -v "commands[$argument]" ]]; then
      asked+=("$argument")
    elif [[ $argument != --list ]]; then
      echo "There is no part \"$argument\". The parts are: ${names[*]}." >&2
      echo "Usage: .ci/run [--without-corpus] [--list] [PART...]" >&2
      exit 2
    fi
  done
  ((${#asked[@]} > 0)) || asked=("${names[@]}")
  for name in "${names[@]}"; do
    if is_in "$name" "${asked[@]}" && ! is_in "$name" "${left_out[@]}"; then chosen+=("$name"); fi
  done
  ((${#chosen[@]} > 0)) || { echo "That leaves no part to run." >&2 && exit 2; }
}

# Shows a log whole, even while another part ends.
show() { { echo && echo "== $1" && cat "$2"; } | flock "$scratch/output.lock" cat; }

# Gets a head start. The part installs again, so it waits for this, and is what fails if that fails too.
download() {
  # shellcheck disable=SC2086 # Several names.
  .ci/install ${needs[$1]} >"$scratch/$1.download" 2>&1 ||
    show "The download for $1 failed, and is tried again when the part starts" "$scratch/$1.download"
}

run_part() {
  local name=$1 log=$scratch/$1.log started=$SECONDS result=passed
  echo "-- $name starts at $SECONDS s"
  if ((${#chosen[@]} == 1)); then exec {output}>&1; else exec {output}>"$log"; fi
  # In an `if` or before `||`, the part would carry on after a command that failed.
  set +e
  (
    set -e
    # shellcheck disable=SC2086 # Several names.
    .ci/install ${needs[$name]}
    eval "${commands[$name]}"
  ) </dev/null 1>&"$output" 2>&1
  # shellcheck disable=SC2181
  (($? == 0)) || result=FAILED
  set -e
  echo "$result in $((SECONDS - started)) s" >"$scratch/$name.result"
  if [[ -f $log ]]; then show "$name $(<"$scratch/$name.result")" "$log"; fi
}

# Runs each part that no other worker has taken.
work_through() {
  local name
  for name in "$@"; do
    if mkdir "$scratch/$name.taken" 2>/dev/null; then run_part "$name"; fi
  done
}

# `run_parts WORKERS PART...`
run_parts() {
  local workers=() count
  for ((count = 0; count < $1; count++)); do
    work_through "${@:2}" &
    workers+=($!)
  done
  # A worker that dies leaves a part without a result, which the summary counts as failed.
  wait "${workers[@]}" || true
}

has_passed() { grep --quiet --no-messages '^passed' "$scratch/$1.result"; }

summarize() {
  local name failed=()
  printf '\n== After %s s\n' "$SECONDS"
  for name in "${chosen[@]}"; do
    printf '%-14s %s\n' "$name" "$(cat "$scratch/$name.result" 2>/dev/null || echo "DID NOT FINISH")"
    has_passed "$name" || failed+=("$name")
  done
  for name in "${left_out[@]}"; do printf '%-14s NOT RUN\n' "$name"; done
  if ((${#failed[@]} > 0)); then echo "Failed: ${failed[*]}. The output is above." && exit 1; fi
}

clean_up() {
  local group
  for group in $(jobs -pr); do kill -- "-$group" 2>/dev/null || true; done
  rm -rf "$scratch" || true
}

main() {
  local first=${names[0]} last=${names[-1]} others=() name
  choose "$@"
  if is_in --list "$@"; then printf '%s\n' "${chosen[@]}" && return; fi
  scratch=$(mktemp -d)
  trap clean_up EXIT
  trap 'exit 130' INT TERM
  # Each background job gets a process group, by which all that it started can be ended.
  set -m
  PATH=$PATH:$PWD/.ci/tools/checks/bin

  for name in "${chosen[@]}"; do
    if [[ -n ${needs[$name]} ]] && ((${#chosen[@]} > 1)); then download "$name" </dev/null & fi
    is_in "$name" "$first" "$last" || others+=("$name")
  done

  # The first part installs and builds for all the others.
  if is_in "$first" "${chosen[@]}"; then
    run_parts 1 "$first"
    has_passed "$first" || summarize
  elif [[ -d node_modules ]]; then
    npm run --silent build
  else
    npm ci --no-audit --no-fund
  fi
  export EPM_ALREADY_BUILT=$PWD

  run_parts 2 "${others[@]}"
  if is_in "$last" "${chosen[@]}"; then run_parts 1 "$last"; fi
  summarize
}
