package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"skillpm":          main,
		scripttest.SSHName: scripttest.SSH,
	})
}

func TestScript(t *testing.T) {
	testscript.Run(t, scripttest.Params("testdata/script"))
}

// TestReleased opens the projects that the first release made, both where they
// were made and in a fresh clone.
func TestReleased(t *testing.T) {
	run := func(name, script string, vars ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			params := scripttest.Params("", vars...)
			params.Files = []string{"testdata/released/" + script + ".txtar"}
			testscript.Run(t, params)
		})
	}
	for _, checkout := range []string{"author", "clone"} {
		for _, project := range []string{"vendored", "unvendored", "copies"} {
			run(project+"-"+checkout, "project", "PROJECT="+project, "CHECKOUT="+checkout)
		}
		run("personal-"+checkout, "personal", "CHECKOUT="+checkout)
	}
	for _, project := range []string{"interrupted-early", "interrupted-late"} {
		run(project, "interrupted", "PROJECT="+project)
	}
}

func TestMakeReleased(t *testing.T) {
	released, killable := os.Getenv("SKILLPM_TEST_RELEASED"), os.Getenv("SKILLPM_TEST_KILLABLE")
	if released == "" {
		t.Skip("this rewrites fixtures: see testdata/released/README.md")
	}
	params := scripttest.Params("", "RELEASED="+released, "KILLABLE="+killable)
	params.Files = []string{"testdata/released/make.txtar"}
	testscript.Run(t, params)
}

func TestOptIn(t *testing.T) {
	if os.Getenv("SKILLPM_TEST_OPTIN") == "" {
		t.Skip("these need other programs: see testdata/script/README.md")
	}
	testscript.Run(t, scripttest.Params("testdata/optin"))
}
