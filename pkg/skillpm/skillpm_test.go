package skillpm_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillpm/skillpm/pkg/skillpm"
)

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if e, ok := errors.AsType[*skillpm.Error](err); code == "" && err != nil || code != "" && (!ok || e.Code != code) {
		t.Fatalf("got %v, want the code %q", err, code)
	}
}

func TestApprovalEditsAndBackups(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	write(t, filepath.Join(dir, "src/a/SKILL.md"), "---\nname: a\ndescription: Does a.\n---\n!`date`\n")
	var warnings []string
	p, err := skillpm.Open(ctx, dir, skillpm.Config{CacheDir: t.TempDir(), Warn: func(e *skillpm.Error) { warnings = append(warnings, e.Code) }})
	wantCode(t, err, "")
	_, err = p.Install(ctx, skillpm.InstallOptions{})
	wantCode(t, err, "no-project")

	result, err := p.Add(ctx, skillpm.AddOptions{Source: "./src/a"})
	wantCode(t, err, "approval-needed")
	if len(result.Approvals) != 1 || len(result.Skills) != 0 {
		t.Fatalf("got %+v", result)
	}
	_, err = p.Add(ctx, skillpm.AddOptions{Source: "./src/a", Options: skillpm.Options{Accept: true}})
	wantCode(t, err, "")

	write(t, filepath.Join(p.SkillsDir(), "a/SKILL.md"), "mine")
	wantCode(t, p.Verify(ctx, skillpm.VerifyOptions{}), "check-failed")
	_, err = p.Install(ctx, skillpm.InstallOptions{Locked: true})
	wantCode(t, err, "local-edits")
	warnings = nil
	result, err = p.Install(ctx, skillpm.InstallOptions{})
	wantCode(t, err, "")
	if result.Skills[0].Outcome != skillpm.LeftAlone || !slices.Equal(warnings, []string{"local-edits"}) {
		t.Fatalf("got %+v with the warnings %q", result, warnings)
	}

	result, err = p.Remove(ctx, []string{"a"}, skillpm.Options{Force: true})
	wantCode(t, err, "")
	if saved, _ := os.ReadFile(filepath.Join(p.Root(), result.Backup, "skills/a/SKILL.md")); string(saved) != "mine" {
		t.Errorf("the backup holds %q", saved)
	}
}
