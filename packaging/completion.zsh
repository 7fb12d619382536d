#compdef stacktick
# The words come from the command's help, so they cannot fall out of date.

local tool=$words[1] command=$words[2] separator=${words[(i)--]}
local -a choices

if [[ $command == record ]] && (( separator < CURRENT )); then
  shift $separator words
  (( CURRENT -= separator ))
  _normal
elif (( CURRENT == 2 )) || [[ $command == help ]]; then
  choices=(${(f)"$($tool --help | sed -n 's/^  \([a-z]*\)   *\(.*\)/\1:\2/p')"})
  _describe command choices
elif [[ $command == export && $words[CURRENT-1] == (--format|-f) ]]; then
  choices=(${(f)"$($tool export --help | sed -n '/^Formats:/,/^$/s/^  \([^ ]*\)  *[^ ]*  *\(.*\)/\1:\2/p')"})
  _describe format choices
elif [[ $command == record && $words[CURRENT-1] == (--pid|-p) ]]; then
  _pids
elif [[ $PREFIX == -* ]]; then
  choices=(${(f)"$($tool $command --help 2>/dev/null |
    sed -n 's/^ *\(-., \)\{0,1\}\(--[a-z-]*\)\( [A-Z][^ ]*\)\{0,1\} *\(.*\)/\2:\4/p')"})
  _describe option choices
else
  _files
fi
