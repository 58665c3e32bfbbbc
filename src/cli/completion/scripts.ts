/**
 * The script of each shell. It names no command or flag, so it does not go stale: on each Tab it asks convopack.
 * `@bomb.sh/tab` works the same way, but it cannot offer files, and its bash script runs a `$(…)` that is being typed.
 */

/**
 * The hidden command that the scripts run, with the words up to the cursor. The first line of its answer is `words`, or
 * else what the shell should list by itself: `files`, `folders` or `programs`. Each further line is a whole word to
 * offer, a tab, and its description.
 */
export const QUERY = '__complete';

// Bash cuts COMP_WORDS at "=" and ":", and replaces only the last piece, which is $2. The final "." keeps an empty word.
const bash = `_convopack() {
  local words current kind word _
  read -a words <<< "\${COMP_LINE:0:COMP_POINT}."
  current=\${words[\${#words[@]} - 1]%.}
  COMPREPLY=()
  {
    read -r kind
    while read -r word _; do COMPREPLY+=("\${word#"\${current%"$2"}"}"); done
  } < <(convopack ${QUERY} -- "\${words[@]:1:\${#words[@]} - 2}" "$current" 2> /dev/null)
  case $kind in
    words) compopt +o default ;;
    folders) compopt +o default -o dirnames ;;
    programs) while read -r word; do COMPREPLY+=("$word"); done < <(compgen -c -- "$2") ;;
  esac 2> /dev/null
  if [[ \${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2> /dev/null; fi
}
complete -o default -F _convopack convopack
`;

// The last lines let it work both when it is evaluated and as a file in $fpath.
const zsh = `#compdef convopack
_convopack() {
  local -a answer offers open
  answer=("\${(@f)$(convopack ${QUERY} -- "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2> /dev/null)}")
  [[ $answer[1] != words && $PREFIX == --*=* ]] && compset -P 1 '*='
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    programs) _command_names -e ;;
    words)
      offers=("\${(@)\${(@)answer[2,-1]//:/\\\\:}/$'\\t'/:}")
      [[ $answer[2] == *=$'\\t'* ]] && open=(-S '')
      offers=("\${(@)offers%:}")
      _describe argument offers "\${open[@]}"
      ;;
  esac
}
if [[ $funcstack[1] == _convopack ]]; then _convopack "$@"; else compdef _convopack convopack; fi
`;

// Fish completes files for a command that it does not know, also after "--flag=".
const fish = `function __convopack_offers
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l answer (convopack ${QUERY} -- $words[2..] "$current" 2>/dev/null)
    switch "$answer[1]"
        case files
            complete -C "__convopack_files $current"
        case folders
            complete -C "__convopack_files $current" | string match -r '.*/$'
        case programs
            complete -C "$current"
        case words
            string join \\n -- $answer[2..]
    end
end
complete -c convopack -f -a '(__convopack_offers)'
`;

export const SCRIPTS = { bash, zsh, fish };
