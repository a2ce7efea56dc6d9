package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/source"
)

// A terminal is the command line's [ops.UI].
type terminal struct {
	*printer
	*progress
	mayAsk bool
}

func (s *session) ui() terminal { return terminal{s.out, s.out.progress, true} }

func (t terminal) Warn(err error) {
	if !t.quiet {
		t.problem(span{yellow, "warning: "}, err)
	}
	t.addJSONWarning(err)
}

func (t terminal) Waiting() {
	t.printer.Notef("Waiting for another skillpm to finish with this project…")
}

func (t terminal) Notef(format string, args ...any) {
	t.later(func() { t.printer.Notef(format, args...) })
}
func (t terminal) Hintf(format string, args ...any) {
	t.later(func() { t.printer.Hintf(format, args...) })
}

// Prompter requires a terminal on stdin and stderr, and neither --json nor --yes.
func (t terminal) Prompter() ops.Prompter {
	if !t.mayAsk || t.stderr.width == 0 || t.json || !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return t
}

func (t terminal) Approve(ctx context.Context, approvals []policy.Approval) (bool, error) {
	t.problem(span{yellow, "approval needed: "}, diag.New(diag.ApprovalNeeded, "these can run or act without being asked to").WithDetails(policy.Describe(approvals)...))
	t.Pause()
	defer t.Resume()
	fmt.Fprint(t.stderr, t.stderr.render(span{bold, "Go ahead? [y/N] "}))
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes", nil
	case <-ctx.Done():
		fmt.Fprintln(t.stderr)
		return false, ctx.Err()
	}
}

// Choose lets the user pick skills from a list.
func (t terminal) Choose(ctx context.Context, skills []source.Skill, describe ops.Describer) ([]source.Skill, error) {
	if len(skills) == 0 {
		return nil, diag.New(diag.InvalidSkill, "none of the skills can be installed").WithHint("see why with --list")
	}
	var items []pickerItem
	for _, item := range offeredItems(ctx, skills) {
		items = append(items, pickerItem{Name: item.Name, Description: item.Description, Tokens: item.Tokens})
	}
	picked, err := t.pick(ctx, items, describe)
	var chosen []source.Skill
	for _, i := range picked {
		chosen = append(chosen, skills[i])
	}
	return chosen, err
}

// pick runs the picker, and returns the indexes of the picked items.
func (t terminal) pick(ctx context.Context, items []pickerItem, describe ops.Describer) ([]int, error) {
	defer t.hold()()
	return newPicker(t.stderr, items).run(ctx, describe)
}
