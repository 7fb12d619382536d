# bash completion for stacktick. The words come from its help, so they cannot fall out of date.
# shellcheck shell=bash

_stacktick() {
  local tool=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words i
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ $command == record && ${COMP_WORDS[i]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((i + 1))
    elif ((COMP_CWORD == i + 1)); then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
    return
  done

  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    words=$("$tool" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')
  elif [[ $command == export && ($previous == --format || $previous == -f) ]]; then
    words=$("$tool" export --help | sed -n '/^Formats:/,/^$/s/^  \([^ ]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    words=$("$tool" "$command" --help 2>/dev/null | sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _stacktick stacktick
