# shellcheck shell=bash
# Completion for schedctl. The program itself knows its commands, options and jobs.

_schedctl() {
  local words line=${COMP_LINE:0:COMP_POINT}
  # COMP_WORDS is split at ":" and "=" too, which names and options may hold.
  # shellcheck disable=SC2162 # A backslash quotes the next character, as it will when the line runs.
  read -a words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local typed=${words[-1]#[\'\"]}
  # Bash replaces only what follows the last ":" or "=".
  local kept=${typed%"${typed##*[:=]}"}

  local candidate
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    if [[ $candidate == :files ]]; then
      compopt -o default
    else
      printf -v candidate %q "${candidate#"$kept"}"
      COMPREPLY+=("$candidate")
    fi
  done < <("${1/#\~/$HOME}" complete -- "${words[@]:1:${#words[@]}-2}" "$typed" 2>/dev/null)
}

complete -F _schedctl schedctl
