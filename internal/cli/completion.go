package cli

import (
	"github.com/urfave/cli/v2"
)

// Each script offers the lines that skillpm prints, or files if it prints none.
// None lets the shell expand them, since a skill's name is foreign text.
var completionScripts = map[string]string{
	"bash": `_skillpm() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    COMPREPLY+=("$(printf %q "$line")")
  done < <(skillpm __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _skillpm skillpm
`,
	"zsh": `#compdef skillpm
_skillpm() {
  local -a found
  found=(${(f)"$(skillpm __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _skillpm ]]; then _skillpm "$@"; else compdef _skillpm skillpm; fi
`,
	"fish": `function __skillpm_complete
  set -l current (commandline -ct)
  set -l found (skillpm __complete (commandline -opc)[2..] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\n' $found; else; __fish_complete_path "$current"; end
end
complete -c skillpm -f -a '(__skillpm_complete)'
`,
}

func (s *session) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands, flags and skills' names",
		ArgsUsage: "bash|zsh|fish",
		Description: `Put one of these in the shell's start-up file:

   source <(skillpm completion bash)
   source <(skillpm completion zsh)
   skillpm completion fish | source`,
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, 1); err != nil {
				return err
			}
			script, ok := completionScripts[c.Args().First()]
			if !ok {
				return usagef(c, "unknown shell %q: choose one of bash, zsh, fish", c.Args().First())
			}
			setJSON(s.out, "script", script)
			s.out.Text(script)
			return nil
		},
	}
}
